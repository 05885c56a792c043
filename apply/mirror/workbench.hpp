#pragma once

#include <functional>
#include <map>
#include <optional>

#include "apply/mirror/held.hpp"
#include "apply/target_work.hpp"
#include "ddlgen/lacks.hpp"
#include "ddlgen/mirror/sql.hpp"

namespace adit::mirror {

/// Of a cell that a target has read out.
int64_t number_in(const Cell& cell);
/// Of the last row; 0 if there is none.
int64_t select_number(Target& target, const std::string& sql);

/// Sends rows to one table, a megabyte at a time, and waits for the target to take them.
class RowSender {
 public:
  RowSender(Target& target, Layout layout);

  /// Throws a refusal of a value that the target would alter without a word.
  void add(std::span<const Cell> row);
  void finish();
  /// After a refusal, whatever it still holds must not be sent.
  void reset();

 private:
  Target& target_;
  Layout layout_;
  std::vector<std::pair<size_t, Lacks>> lacks_;
  std::unique_ptr<Inserter> inserter_;
  size_t size_ = 0;
};

/// What the mirrors of one pass share in the target's session: its temporary work tables, savepoints, and the
/// silence of its triggers.
class Workbench {
 public:
  explicit Workbench(TargetWork& work) : work_(work) {}

  Target& target() { return work_.ready(); }
  const Phrases& phrases() const { return Phrases::of(work_.dialect()); }
  /// Does nothing if the engine has no such phrase.
  void say(const char* phrase);

  /// Before a mirror is written: keeps its triggers and foreign keys from acting, since what they did in the
  /// source arrives as changes of its own. Throws if it has one and that cannot be done.
  void enter(const Shape& shape);
  /// Before anything else is written.
  void leave();

  /// Runs `body`, and takes back what it did if it returns false or the target refuses its data. Returns that
  /// refusal's cause, empty for `false`; or nothing, if all went well.
  std::optional<std::string> attempt(const std::function<bool()>& body);

  /// Outside any attempt: readies a work table for `put`. Returns the first of `count` steps that none of its
  /// rows has.
  int64_t open(const Sql& sql, int64_t count);
  /// An empty row stands for NULLs. A value that was not sent becomes NULL.
  void put(int64_t step, int64_t copies, Row old_row, Row new_row);
  void send() { table_->sender.finish(); }

 private:
  struct WorkTable {
    RowSender sender;
    size_t rows = 0;
  };

  bool silence();

  TargetWork& work_;
  bool entered_ = false;
  bool table_is_silenced_ = false;
  /// Whether this user may silence the session; unknown until it has been tried.
  std::optional<bool> may_silence_;
  std::map<std::string, WorkTable> tables_;
  WorkTable* table_ = nullptr;
  int64_t steps_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace adit::mirror

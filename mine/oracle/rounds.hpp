#pragma once

#include <set>

#include "mine/oracle/follower.hpp"
#include "mine/oracle/log_reader.hpp"

namespace adit::oracle {

/// Stands for all that decides whether a round is due, but for the log: as Position::reviewed.
uint64_t review_key(const DatabaseUrl& url, const Registry& registry);

/// Decides, between transactions, which tables are to catch up: those that are newly prepared, those that a
/// dictionary has released, and those that it adds to a prepared schema.
class Rounds {
 public:
  Rounds(DatabaseUrl url, Dictionary dictionary, Capture& capture, Position& position, Follower& follower,
         LogReader& logs);

  const Dictionary& dictionary() const { return dictionary_; }

  /// True if the cursor has been moved, so that reading has to begin again. `goal` is the SCN that the caller
  /// cannot do without, or 0.
  bool review(int64_t goal);
  /// Warns of each table whose changes wait, once for each cause.
  void warn_of_holds();

 private:
  bool begin(int64_t goal);
  void admit_tables();
  void read_dictionary();
  /// The log has shown all DDL up to the dictionary's SCN.
  bool is_past_dictionary() const { return capture_.position().log > dictionary_.scn; }
  std::optional<Table> released(const Table& table, const TableNotes& notes);
  void adopt_unseen_changes();
  bool begin_round();
  bool take_in_newcomers();
  void take_in(const DictionaryTable& table, int64_t from);
  void warn_once(const std::string& message);

  DatabaseUrl url_;
  std::string dictionary_stamp_;
  Dictionary dictionary_;
  Capture& capture_;
  Position& position_;
  Follower& follower_;
  LogReader& logs_;
  /// The key for which newcomers were last looked for.
  uint64_t searched_ = 0;
  /// The SCN of the dictionary that the tables were last compared with.
  int64_t compared_ = 0;
  std::set<std::string> warned_;
  uint64_t warned_generation_ = 0;
};

}  // namespace adit::oracle

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/bytes.hpp"
#include "base/wait.hpp"
#include "trail/block.hpp"
#include "trail/load.hpp"
#include "trail/record.hpp"

namespace adit::trail {

enum class Item {
  /// `table()` has been defined. Before anything else a reader gives every definition that holds
  /// where it starts; later it gives those that differ.
  Definition,
  /// `change()` of `table()`, number `sequence()` in `transaction()`.
  Change,
  /// `event()` of `table()`, in `transaction()`.
  Event,
  /// The end of `transaction()`.
  Commit,
  /// All that mine has made durable has been given, or what is next is a load that has not finished.
  /// It comes only between transactions.
  End,
};

/// Reads a trail in order for one named consumer, which keeps its own position with its own output.
class Reader {
 public:
  /// Starts after the commit `after`, or at the beginning if that is 0. Throws if the trail does not
  /// join up with that commit, except that a consumer that is new starts at the oldest file left.
  Reader(Folder folder, std::string name, Scn after);

  /// What the accessors give lives until the next call, except that a table lives as long as the
  /// reader, and changes only when it is given as a definition.
  Item next();

  const Table& table() const { return *table_; }
  const Transaction& transaction() const { return transaction_; }
  const Change& change() const { return change_; }
  int64_t sequence() const { return sequence_; }
  const TableEvent& event() const { return event_; }

  /// Of the last commit that has been given or passed over.
  Scn commit_scn() const { return commit_scn_; }
  bool in_transaction() const { return in_transaction_; }

  /// Within a transaction that is no load: shows the changes that are yet to be given of it, for as long as
  /// `look` returns true. The reader stays where it is.
  void look_ahead(const std::function<bool(const Table&, const Change&)>& look) const;
  bool in_load() const { return load_.has_value(); }

  /// After End: returns when there may be more, on timeout, or on a request to stop.
  void wait(Milliseconds timeout) { watch_.wait(timeout); }

  /// Says, between transactions, that all given so far is durable in the consumer's output, so that
  /// earlier files may be deleted.
  void acknowledge();

 private:
  void seek();
  bool next_block();
  void join_restart(Scn scn);
  std::optional<Item> take(const Record& record);
  uint32_t unfinished_load(const Record& record) const;
  std::optional<Item> take_load(const Load& load);
  std::optional<Item> next_of_load();
  void begin(Transaction transaction);
  std::optional<Item> commit();
  std::optional<Item> take_definition(std::string_view body);
  void take_change(std::string_view body);
  void find_table(TableId id);
  void stop_skipping();

  Folder folder_;
  std::string name_;
  bool is_new_;
  ProgressFile acknowledgement_;
  FolderWatch watch_;

  std::optional<BlockFile> file_;
  /// The start of the current block, and of the next; and how far the file may be read.
  uint64_t block_offset_ = 0;
  uint64_t offset_ = file_header_size;
  uint64_t limit_ = 0;
  Cursor records_;

  std::optional<LoadReader> load_;
  /// A load stream has definitions of its own. This is the one that holds again after it.
  Table before_load_;
  bool truncation_due_ = false;
  uint32_t awaited_load_ = 0;

  Scn after_;
  bool skipping_ = true;
  /// Definitions yet to be given, the last first.
  std::vector<TableId> pending_;

  std::unordered_map<TableId, Table> tables_;
  const Table* table_ = nullptr;
  Transaction transaction_;
  bool in_transaction_ = false;
  Scn commit_scn_ = 0;
  SourcePosition source_;
  Change change_;
  std::vector<Cell> cells_;
  int64_t sequence_ = 0;
  TableEvent event_;
};

}  // namespace adit::trail

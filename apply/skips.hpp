#pragma once

#include <set>

#include "apply/own_rows.hpp"

namespace adit {

/// `adit_skipped`: the transactions that SKIP TRANSACTION has named, each as a row with `change_seq` 0, and
/// the changes that they held, which apply puts there in place of applying them.
class Skips {
 public:
  struct Entry {
    Scn commit_scn = 0;
    std::string transaction_id;
    int64_t changes = 0;
  };

  struct Kept {
    int64_t sequence = 0;
    TableName table;
    std::string operation;
    /// As `row_json` gives them; each is empty where there is no such row.
    std::string old_row;
    std::string new_row;
  };

  /// No apply of the pipeline may be at work on the target.
  static void request(Target& target, const std::string& pipeline, const Transaction& transaction);
  /// Those after that commit, oldest first.
  static std::vector<Entry> all(Target& target, const std::string& pipeline, Scn after = 0);
  /// In their order, and in bounded memory.
  static void read(Target& target, const std::string& pipeline, Scn commit_scn,
                   const std::function<void(const Kept&)>& take);

  /// For an apply that goes on after `position`.
  Skips(TargetWork& work, Target& target, const std::string& pipeline, Scn position);

  bool has(Scn commit_scn) const { return requested_.contains(commit_scn); }
  /// Leaves out the columns that `table` excludes.
  void keep(const Transaction& transaction, int64_t sequence, const Table& table, const Change& change);

 private:
  std::set<Scn> requested_;
  std::optional<OwnRows> rows_;
};

}  // namespace adit

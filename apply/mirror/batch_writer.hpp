#pragma once

#include "apply/mirror/net_effect.hpp"
#include "apply/mirror/workbench.hpp"

namespace adit::mirror {

/// Writes the net effect of many changes with a few statements, which also compare the old rows.
class BatchWriter {
 public:
  enum class Manner {
    Plain,
    /// An update is a deletion and an insertion, so that rows can trade unique values.
    Rewriting,
    /// A new row that is there already is passed over.
    Merging,
  };

  /// All three must outlive it.
  BatchWriter(Workbench& bench, const Shape& shape, const Sql& sql);

  /// Whether a change of that kind can be part of a batch.
  bool takes(const Held& change) const;
  /// False, with nothing written, unless the mirror had just the rows expected and took the new ones.
  bool write(const NetEffect& effect, Manner manner = Manner::Plain);

 private:
  /// The effect by statement, in their order.
  struct Plan {
    std::vector<std::pair<Row, int64_t>> deletions;
    /// Rows that came and went, whose keys must have been free.
    std::vector<Row> passers;
    std::vector<const NetEffect::Entry*> updates;
    ColumnSet changed;
    std::vector<Row> insertions;
  };

  Plan plan(const NetEffect& effect, Manner manner);
  /// False if it takes a deletion and an insertion.
  bool note_update(const NetEffect::Entry& entry, Plan& plan);
  bool run(const Plan& plan, int64_t step, Manner manner, bool directly);
  bool remove(const Plan& plan, int64_t step);
  int64_t count(int64_t step, const std::string& match);

  Workbench& bench_;
  const Shape& shape_;
  const Sql& sql_;
  std::optional<RowSender> direct_;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
};

}  // namespace adit::mirror

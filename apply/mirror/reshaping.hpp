#pragma once

#include <string>
#include <vector>

#include "apply/mirror/traits.hpp"

namespace adit::mirror {

/// How a mirror that exists follows its source table from one shape to the next. What the target has already
/// been given by other means is left as it is.
class Reshaping {
 public:
  /// `before` is null for a table that is being adopted; `wanted` is laid out as if there were none.
  /// `made_by_apply` says that the table has no constraint but its key.
  Reshaping(const Table& table, const Layout* before, Layout wanted, const Traits& traits, bool made_by_apply,
            const Dialect& dialect);

  /// `wanted` with the names that the target has, and with the columns that are there but now excluded.
  const Layout& layout() const { return layout_; }
  /// The source's ids of the columns that are new to the mirror.
  const std::vector<uint32_t>& added() const { return added_; }

  /// Throws if the target has no way.
  std::vector<std::string> statements(Target& target) const;

 private:
  void name_new_columns();
  bool key_changes() const;
  bool needs_new_type(size_t index) const;
  void add_key_drop(std::vector<std::string>& statements) const;
  void add_drops(std::vector<std::string>& statements) const;
  std::vector<std::string> rebuilding(Target& target) const;

  const Table& table_;
  const Layout* before_;
  const Traits& traits_;
  bool made_by_apply_;
  const Dialect& dialect_;
  Layout layout_;
  /// What each of the layout's first columns was; the others are new.
  std::vector<StageColumn> earlier_;
  std::vector<std::string> dropped_;
  std::vector<uint32_t> added_;
};

}  // namespace adit::mirror

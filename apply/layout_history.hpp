#pragma once

#include <map>
#include <optional>

#include "apply/conflicts.hpp"
#include "ddlgen/layout.hpp"

namespace adit {

/// Where DDL commits by itself, a stage table gets its new shape before apply's position has passed the
/// change, and older rows may then be still to come. This keeps the layouts that those rows were meant for. A
/// column keeps its index through every change, which tells where their values go now.
class LayoutHistory {
 public:
  /// An earlier layout with the names and types that the table has now.
  struct StandIn {
    Layout layout;
    /// The last change that it serves.
    ChangeKey until;
  };

  /// Each is the other's reverse, for `adit_tables`.
  Layout decode(const std::string& text);
  std::string encode(const Layout& layout) const;

  /// `layout` has served the changes up to `until`. Forgets those that ended before the target's `position`.
  void retire(const Layout& layout, ChangeKey until, Scn position);
  void forget(const TableName& prepared_as) { earlier_.erase(prepared_as); }

  /// Nothing if `latest`, or a later layout, serves a table of that definition after `last_change`.
  std::optional<StandIn> stand_in(const Table& table, ChangeKey last_change, const Layout& latest,
                                  const Dialect& dialect) const;

 private:
  struct Entry {
    Layout layout;
    ChangeKey until;
    /// By an earlier pass, so that this one may meet its definition again.
    bool was_stored;
  };

  std::map<TableName, std::vector<Entry>> earlier_;
};

}  // namespace adit

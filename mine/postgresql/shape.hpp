#pragma once

#include <optional>
#include <string>
#include <vector>

#include "change/table.hpp"
#include "mine/postgresql/types.hpp"

namespace adit::postgresql {

/// A table as the catalogue had it at one moment. Column ids are attribute numbers; parts are leaves.
struct Shape {
  /// Without id or rules.
  Table table;
  /// Generated columns that the server does not send.
  std::vector<Column> unsent;
};

/// An SQL expression for the shape, as JSON, of the table whose oid `root` gives; NULL if there is none.
std::string shape_expression(const std::string& root);
/// Nothing for the empty text of a NULL.
std::optional<Shape> parse_shape(const std::string& text, Types& types);
std::optional<Shape> read_shape(Catalog& catalog, Types& types, uint64_t root);

/// Says which columns the stage table goes without, of those with an id above `after`; empty if none.
std::string describe_unsent(const Shape& shape, uint32_t after = 0);

/// `table` with the name, columns and parts of `shape`.
Table with_shape(Table table, const Table& shape);

/// What Adit's event trigger, or mine's own polling, leaves in the log.
struct Announcement {
  std::optional<Shape> shape;
  /// The table, or its new partitions, hold no row that the log lacks.
  bool empty = false;
  /// Polling found it, so it may have been written to for a while.
  bool late = false;
  /// `empty` speaks of new partitions only, not of the table as a whole.
  bool has_older_parts = false;
  /// Leaves that had to be published.
  std::vector<uint64_t> published;
  std::vector<uint64_t> dropped;
  /// A leaf whose rows were rewritten with other values; 0 for none.
  uint64_t rewritten = 0;
  /// A table in which polling found what `unseen` describes; 0 for none.
  uint64_t marked = 0;
  std::string unseen;
};

/// Nothing unless the content is well formed and bears the token: any role can write such a message.
std::optional<Announcement> parse_announcement(std::string_view content, int64_t token, Types& types);

}  // namespace adit::postgresql

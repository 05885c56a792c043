#pragma once

#include <string>
#include <vector>

#include "change/change.hpp"
#include "ddlgen/layout.hpp"

/// The ETL kit's SQL, made from the patterns in schemas/etl. docs/etl.md says what each part does.
namespace adit::etl {

/// One stage table, as its target has it now.
struct Stage {
  const Dialect* dialect = nullptr;
  std::string pipeline;
  /// The target's name for the empty schema.
  std::string default_schema;
  Layout layout;
  /// Its row in `adit_revisions`. SQL checks that row whenever it runs.
  int64_t revision = 0;
};

/// One statement, without its semicolon.
struct Step {
  std::string sql;
  /// If set, a query that gives `cause; cure` where the statement would refuse to run, and otherwise NULL.
  std::string check;
  /// Where DDL commits by itself: a series of steps that name the same tables alters those, and must be
  /// finished once begun. The first name is the one that the table ends up with.
  std::vector<TableName> alters;
};

using Script = std::vector<Step>;

/// The tables that the kit keeps up to date beside a stage table.
enum class Kept { Current, History };

}  // namespace adit::etl

#include "ddlgen/etl/queries.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "ddlgen/etl/kept_table.hpp"
#include "ddlgen/etl/parts.hpp"
#include "ddlgen/mysql.hpp"

namespace adit::etl {
namespace {

Window window_of(const std::string& consumer, bool needs_rows) {
  return {.consumer = consumer,
          .needs_rows = needs_rows,
          .problems = {{"c.name IS NULL", no_consumer(consumer)},
                       {"c.low_scn < p.purged_scn", behind_the_purge(consumer)},
                       {"c.high_scn NOT BETWEEN c.low_scn AND p.applied_scn",
                        fmt::format("the window of {} ends before it begins, or past applied_scn; run EXTEND "
                                    "WINDOW {}",
                                    consumer, consumer)}}};
}

Window window_until(const Parts& parts, Scn scn) {
  parts.require_rows("ETL ASOF");
  const std::string high = std::to_string(scn);
  return {
      .low = "0",
      .high = high,
      .problems = {{high + " > p.applied_scn",
                    fmt::format("SCN {} has not been applied yet; run SYNC, or name an earlier one, such as "
                                "applied_scn in adit_position",
                                scn)},
                   {high + " < r.first_scn",
                    fmt::format("{} was not yet captured or loaded at SCN {}; name a later point",
                                parts.table(), scn)}}};
}

std::string by_key(const Parts& parts, const std::string& prefix = "") {
  return parts.shape.key.empty() ? "" : "\nORDER BY " + parts.list(parts.shape.key, prefix);
}

/// When and by whom, as far as the stage table says.
std::string audit_metadata(const Parts& parts) {
  std::vector<std::string> names;
  for (const MetadataColumn& metadata : metadata_columns) {
    const StageColumn* column = parts.stage.layout.find(metadata.metadata);
    if (column != nullptr && metadata.metadata != Metadata::Scn && metadata.metadata != Metadata::Changed &&
        metadata.metadata != Metadata::Missing) {
      names.push_back(parts.quoted(column->name));
    }
  }
  return join(names, ", ");
}

std::string row_test(const Parts& parts, const std::vector<SoughtValue>& row, std::string RowColumn::*image) {
  std::vector<std::string> tests;
  for (const auto& [column, literals] : row) {
    std::string value = parts.quoted(column.*image);
    if (column.type.kind == Kind::Json || column.type.kind == Kind::Native)
      value = parts.shown(column.*image, column.type);
    tests.push_back(literals.empty()       ? value + " IS NULL"
                    : literals.size() == 1 ? fmt::format("{} = {}", value, literals[0])
                                           : fmt::format("{} IN ({})", value, join(literals, ", ")));
  }
  return join(tests, " AND ");
}

/// A row for each column, after one for none. MariaDB and MySQL do not agree on VALUES.
std::string numbered_names(const Parts& parts) {
  const bool selects = mysql::is_dialect(parts.dialect);
  const auto row = [&](const RowColumn& column) {
    return fmt::format(fmt::runtime(selects ? " UNION ALL SELECT {}, {}" : ", ({}, {})"), column.index,
                       parts.text_literal(column.source_name));
  };
  return (selects ? "SELECT 0, NULL" : "VALUES (0, NULL)") + Parts::list(parts.shape.columns, "", row);
}

}  // namespace

std::string no_consumer(const std::string& name) {
  return fmt::format("there is no consumer {0}; run CREATE CONSUMER {0}, or see LIST CONSUMERS", name);
}

std::string behind_the_purge(const std::string& name) {
  return fmt::format(
      "the consumer {0} is behind the purge, so rows that it has not read are gone; run DROP CONSUMER {0}, "
      "CREATE "
      "CONSUMER {0} and RELOAD TABLE for the tables that it reads",
      name);
}

Step changes_query(const Stage& stage, const std::string& consumer) {
  const Parts parts(stage);
  const Window window = window_of(consumer, false);
  return {parts.fill("changes", {{"window", parts.window(window)}, {"rows", parts.fill("rows")}}),
          parts.check(window)};
}

Step net_query(const Stage& stage, const std::string& consumer) {
  const Parts parts(stage);
  parts.require_rows("ETL NET");
  if (stage.layout.key_is_excluded) {
    throw Error(Fault::BadRule,
                fmt::format("ETL NET needs the key of {}, and a column of that is excluded", parts.table()),
                fmt::format("run INCLUDE COLUMN for it, then RELOAD TABLE {} and SYNC", parts.table()));
  }
  const std::vector<RowColumn>& columns = parts.shape.columns;
  const auto pair = [&](const RowColumn& column) {
    return fmt::format(
        "CASE WHEN adit_sign < 0 THEN {0} WHEN lag(adit_sign) OVER same_key < 0 THEN lag({0}) OVER same_key "
        "END "
        "AS {1},\n    CASE WHEN adit_sign > 0 THEN {0} END AS {2}",
        parts.quoted(column.name), parts.quoted(column.old_name), parts.quoted(column.new_name));
  };
  const auto names = [&](const RowColumn& column) {
    return fmt::format("{}, {}", parts.quoted(column.old_name), parts.quoted(column.new_name));
  };
  const Window window = window_of(consumer, true);
  return {parts.fill("net",
                     {{"window", parts.window(window)},
                      {"net", parts.net()},
                      {"identity", parts.identity()},
                      {"pairs", Parts::list(columns, ",\n    ", pair)},
                      {"pair_names", Parts::list(columns, ", ", names)},
                      {"nulls", Parts::list(columns, ", ", [](const RowColumn&) { return "NULL, NULL"; })}}),
          parts.check(window)};
}

Step as_of_query(const Stage& stage, Scn scn) {
  const Parts parts(stage);
  Window window = window_until(parts, scn);
  parts.skip_purged(
      window, "",
      fmt::format("stage rows that {} at SCN {} is made of have been purged; ETL HISTORY RUN keeps "
                  "a table's past through later purges",
                  parts.table(), scn));
  return {parts.fill("asof", {{"window", parts.window(window)},
                              {"net", parts.net()},
                              {"scn", std::to_string(scn)},
                              {"order", by_key(parts)}}),
          parts.check(window)};
}

Step as_of_query(const Stage& stage, Scn scn, const TableName& history) {
  const Parts parts(stage);
  Window window = window_until(parts, scn);
  window.consumer = consumer_of(history);
  const std::string kept = parts.qualified(history);
  window.problems.emplace_back(
      fmt::format("c.name IS NULL OR c.low_scn < {} OR c.revision < r.revision", scn),
      fmt::format("{} has not got to SCN {}; run ETL HISTORY RUN {}", kept, scn, parts.table()));
  window.problems.emplace_back(
      fmt::format("NOT EXISTS (SELECT 1 FROM {} WHERE from_scn <= {})", kept, scn),
      fmt::format("{} begins after SCN {}, and the stage rows have been purged; name a later point", kept,
                  scn));
  return {parts.fill("asof_history", {{"window", parts.window(window)},
                                      {"kept", kept},
                                      {"history_columns", parts.list(parts.shape.columns, "h.")},
                                      {"scn", std::to_string(scn)},
                                      {"order", by_key(parts, "h.")}}),
          parts.check(window)};
}

Step audit_query(const Stage& stage, const std::vector<SoughtValue>& row) {
  const Parts parts(stage);
  parts.require_rows("ETL AUDIT");
  const auto values = [&](std::string RowColumn::*image) {
    return Parts::list(parts.shape.columns, "\n      ", [&](const RowColumn& column) {
      return fmt::format("WHEN {} THEN {}", column.index, parts.shown(column.*image, column.type));
    });
  };
  const auto exact = [&](const char* name) { return parts.exact({{.name = name, .type = {Kind::Any}}}); };
  const Window window{.low = "p.purged_scn", .high = "p.applied_scn"};
  return {parts.fill("audit", {{"window", parts.window(window)},
                               {"rows", parts.fill("rows")},
                               {"old_key", row_test(parts, row, &RowColumn::old_name)},
                               {"new_key", row_test(parts, row, &RowColumn::new_name)},
                               {"names", numbered_names(parts)},
                               {"metadata", audit_metadata(parts)},
                               {"old_values", values(&RowColumn::old_name)},
                               {"new_values", values(&RowColumn::new_name)},
                               {"same_value", parts.same(exact("adit_old"), exact("adit_new"))}}),
          parts.check(window)};
}

}  // namespace adit::etl

#include "ddlgen/etl/parts.hpp"

#include <fmt/core.h>

#include <limits>

#include "base/text.hpp"
#include "ddlgen/mysql.hpp"
#include "ddlgen/stored_value.hpp"
#include "schemas/embedded.hpp"

namespace adit::etl {

std::string_view Parts::pattern_named(const std::string& name) const {
  const std::string own = fmt::format("etl/{}.{}.sql", name, dialect.name);
  const std::string_view text =
      embedded_files().at(embedded_files().contains(own) ? own : "etl/" + name + ".sql");
  return text.substr(0, text.size() - 1);
}

std::string Parts::text_literal(const std::string& text) const {
  return adit::text_literal(text, dialect);
}

std::string Parts::joined(const std::vector<std::string>& terms) const {
  return dialect.phrases.contains("concat") ? dialect.phrase("concat", {{"terms", join(terms, ", ")}})
                                            : join(terms, " || ");
}

std::string Parts::typed_phrase(const std::string& name, const std::string& column, const Type& type) const {
  const std::string own = name + " " + dialect.type_name(type);
  return dialect.phrase(dialect.phrases.contains(own) ? own : name, {{"column", column}});
}

std::string Parts::shown(const std::string& column, const Type& type) const {
  return typed_phrase("shown", quoted(column), type);
}

std::string Parts::identity() const {
  if (shape.key.empty()) return exact(shape.columns);
  // MySQL sorts long values by their start alone.
  return mysql::is_dialect(dialect) ? exact(shape.key) : list(shape.key);
}

Parts::Parts(const Stage& its_stage)
    : stage(its_stage), dialect(*its_stage.dialect), shape(its_stage.layout, dialect) {}

void Parts::require_rows(const std::string& what) const {
  if (shape.lossy_rule.empty()) return;
  throw Error(Fault::BadRule,
              fmt::format("{} needs every change of {} with its operation and both its rows, and the rule {} "
                          "drops some of that",
                          what, table(), shape.lossy_rule),
              fmt::format("take the rule back, then run RELOAD TABLE {} and SYNC", table()));
}

std::string Parts::fill(const std::string& pattern_name, const Blanks& blanks) const {
  return fill_pattern(pattern_named(pattern_name), blanks);
}

std::string Parts::fill_pattern(std::string_view text, Blanks blanks) const {
  blanks.insert({{"adit", qualified({"", "adit_"})},
                 {"pipeline", text_literal(stage.pipeline)},
                 {"revision", std::to_string(stage.revision)},
                 {"stage", qualified(shape.stage)},
                 {"operation", quoted(shape.operation)},
                 {"commit_scn", quoted(shape.commit_scn)},
                 {"change_seq", quoted(shape.change_seq)},
                 {"columns", list(shape.columns)},
                 {"key", list(shape.key)}});
  return fill_in(text, blanks);
}

std::string Parts::checks(const Window& window) const {
  std::vector<std::string> cases;
  const auto add = [&](const std::string& condition, const std::string& message) {
    cases.push_back(fmt::format("WHEN {}\n        THEN {}", condition, message));
  };
  add(window.needs_every_column ? "r.state IS NULL OR r.state <> 'current'"
      : window.needs_rows       ? "r.state IS NULL OR r.state = 'replaced'"
                                : "r.state IS NULL",
      text_literal(fmt::format(
          "the columns, key or rules of {} have changed since this SQL was made; print or run it again",
          table())));
  add("f.kind IS NOT NULL",
      joined({text_literal(fmt::format("{} needs a reload since SCN ", table())), "f.from_scn", "' ('",
              "f.description",
              text_literal(
                  fmt::format("); run RELOAD TABLE {} and SYNC, and read past that reload", table()))}));
  for (const auto& [condition, message] : window.problems) add(condition, text_literal(message));
  return fill("check", {{"low", window.low},
                        {"high", window.high},
                        {"problems", join(cases, "\n      ")},
                        {"flaws", window.needs_rows ? "" : " AND f.kind = 'unseen'"},
                        {"consumer",
                         window.consumer
                             ? fmt::format("\n  LEFT JOIN {} c ON c.pipeline = p.pipeline AND c.name = {}",
                                           qualified({"", "adit_consumers"}), text_literal(*window.consumer))
                             : ""}});
}

std::string Parts::window(const Window& window) const {
  return fill("window", {{"check", checks(window)},
                         {"fail", dialect.phrase("fail", {{"message", joined({"'Adit: '", "problem"})}})}});
}

std::string Parts::check(const Window& window) const {
  return fmt::format("WITH {} SELECT problem FROM adit_check", checks(window));
}

void Parts::skip_purged(Window& window, const std::string& allowed, const std::string& otherwise) const {
  window.low = fill_pattern(
      "CASE WHEN {low} >= p.purged_scn OR r.first_scn > p.purged_scn THEN {low} ELSE (\n"
      "      SELECT min({commit_scn}) - 1 FROM {stage} s\n"
      "      WHERE s.{operation} = 'T' AND s.{commit_scn} > p.purged_scn AND s.{commit_scn} <= "
      "{high}{allowed}) END",
      {{"low", window.low}, {"high", window.high}, {"allowed", allowed.empty() ? "" : " AND " + allowed}});
  window.problems.emplace_back(window.low + " IS NULL", otherwise);
}

std::string Parts::backfill_literal(const RowColumn& column) const {
  std::string bytes;
  append_parsed(bytes, column.backfill->form, column.backfill->text);
  return sql_literal({column.backfill->form, bytes}, column.type, dialect);
}

std::string Parts::image_value(const RowColumn& column, const std::string& stage_column) const {
  if (column.source_name.empty())
    return dialect.phrases.contains("no_integer") ? dialect.phrase("no_integer") : "CAST(NULL AS integer)";
  if (!column.backfill) return quoted(stage_column);
  const auto [scn, sequence] = column.backfill->until;
  const std::string earlier = sequence == std::numeric_limits<int64_t>::max()
                                  ? fmt::format("{} <= {}", quoted(shape.commit_scn), scn)
                                  : fmt::format("({}, {}) <= ({}, {})", quoted(shape.commit_scn),
                                                quoted(shape.change_seq), scn, sequence);
  return fmt::format("CASE WHEN {} THEN {} ELSE {} END", earlier, backfill_literal(column),
                     quoted(stage_column));
}

std::string Parts::images() const {
  const auto old_value = [&](const RowColumn& column) {
    return fmt::format("{} AS {}", image_value(column, column.old_name), quoted(column.name));
  };
  const auto new_value = [&](const RowColumn& column) { return image_value(column, column.new_name); };
  return fill("images", {{"old_image", list(shape.columns, ",\n    ", old_value)},
                         {"new_image", list(shape.columns, ",\n    ", new_value)}});
}

std::string Parts::net() const {
  return join(
      {fill("rows"), images(), fill("since_truncation"), fill("cancel", {{"group", exact(shape.columns)}})},
      ",\n");
}

std::string Parts::list(const std::vector<RowColumn>& columns, const std::string& prefix) const {
  return list(columns, ", ", [&](const RowColumn& column) { return prefix + quoted(column.name); });
}

std::string Parts::list(const std::vector<RowColumn>& columns, const std::string& separator,
                        const std::function<std::string(const RowColumn&)>& spell) {
  std::vector<std::string> parts;
  parts.reserve(columns.size());
  for (const RowColumn& column : columns) parts.push_back(spell(column));
  return join(parts, separator);
}

std::string Parts::exact(const std::vector<RowColumn>& columns, const std::string& prefix) const {
  const auto term = [&](const RowColumn& column) {
    return typed_phrase("exact", prefix + quoted(column.name), column.type);
  };
  return dialect.phrase("exact_row", {{"terms", list(columns, ", ", term)}});
}

std::string Parts::same(const std::string& a, const std::string& b) const {
  return dialect.phrase("same", {{"a", a}, {"b", b}});
}

std::string Parts::qualified(TableName name) const {
  if (name.schema.empty() && dialect.has_schemas) name.schema = stage.default_schema;
  return dialect.sql_name(name);
}

}  // namespace adit::etl

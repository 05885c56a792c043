#include "mine/sqlite/triggers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit::sqlite {
namespace {

/// Stays the same throughout one of the application's statements.
constexpr const char* now = "julianday('now')";
/// Bounds the work of a statement whose writes are all ignored. It is far more than one write, with all
/// that its triggers and cascades do to the same table, conflicts with.
constexpr int most_held = 64;
/// The captured table, within a trigger's queries.
constexpr const char* row = "adit_row";

class TriggerWriter {
 public:
  TriggerWriter(const TableSchema& schema, TableId id, const Names& names)
      : schema_(schema),
        names_(names),
        prefix_(names.triggers_of(id)),
        id_(static_cast<uint32_t>(id)),
        table_(enquote(schema.table.name.table, '"')) {
    for (size_t index = 0; index < schema.table.columns.size(); ++index)
      slots_ += fmt::format(", v{}", index + 1);
  }

  std::vector<std::string> statements() const {
    const std::string rekeyed = fmt::format("NOT ({})", same_row("OLD", "NEW"));
    const std::string holds_any = fmt::format("EXISTS (SELECT 1 FROM {})", names_.held);
    const std::string forget_old =
        fmt::format("DELETE FROM {} WHERE tbl = {} AND {}", names_.held, id_, same_row(names_.held, "OLD"));
    const std::string keep_true =
        fmt::format("UPDATE {} SET (tbl{}) = ({}{}) WHERE tbl = {} AND {};\n", names_.held, slots_, id_,
                    values("NEW"), id_, same_row(names_.held, "NEW"));
    return {trigger("bi", "BEFORE INSERT", any_conflict(false), hold(false)),
            trigger("bu", "BEFORE UPDATE", any_conflict(true) + " OR " + rekeyed,
                    fmt::format("{} AND {};\n{}", forget_old, rekeyed, hold(true))),
            trigger("bd", "BEFORE DELETE", holds_any, forget_old + ";\n"),
            trigger("ai", "AFTER INSERT", "", displace("1") + journal('I', "NEW")),
            trigger("au", "AFTER UPDATE", "",
                    displace(rekeyed) + keep_true + journal('O', "OLD") + journal('N', "NEW")),
            trigger("ad", "AFTER DELETE", "", journal('D', "OLD"))};
  }

 private:
  std::string trigger(const char* suffix, const char* event, const std::string& condition,
                      const std::string& body) const {
    return fmt::format("CREATE TRIGGER {}{} {} ON {}{} BEGIN\n{}END", prefix_, suffix, event, table_,
                       condition.empty() ? "" : " WHEN " + condition, body);
  }

  /// `owner` is OLD, NEW, `row` or the held table.
  std::string value(const std::string& owner, size_t column) const {
    return owner == names_.held ? fmt::format("{}.v{}", owner, column + 1)
                                : owner + "." + enquote(schema_.table.columns[column].name, '"');
  }

  std::string values(const std::string& owner) const {
    std::string list;
    for (size_t column = 0; column < schema_.table.columns.size(); ++column)
      list += ", " + value(owner, column);
    return list;
  }

  std::string same_row(const std::string& a, const std::string& b) const {
    const auto rowid = [&](const std::string& owner) {
      return owner + "." + (owner == names_.held ? "rid" : schema_.rowid);
    };
    if (!schema_.rowid.empty()) return rowid(a) + " = " + rowid(b);
    std::vector<std::string> tests;
    for (const UniqueKey::Term& term : schema_.keys.front().terms) {
      tests.push_back(fmt::format("{} = {} COLLATE {}", value(a, term.column), value(b, term.column),
                                  enquote(term.collation, '"')));
    }
    return join(tests, " AND ");
  }

  /// What will be stored, if the write succeeds.
  std::string incoming(size_t column) const {
    const std::string& replacement = schema_.null_replacements[column];
    return replacement.empty() ? value("NEW", column)
                               : fmt::format("coalesce({}, {})", value("NEW", column), replacement);
  }

  std::string conflict(const UniqueKey& key) const {
    std::vector<std::string> tests;
    for (const UniqueKey::Term& term : key.terms) {
      const std::string collation = enquote(term.collation, '"');
      if (term.column >= 0) {
        tests.push_back(
            fmt::format("{} = {} COLLATE {}", value(row, term.column), incoming(term.column), collation));
        continue;
      }
      std::vector<std::string> columns;
      for (size_t column = 0; column < schema_.table.columns.size(); ++column) {
        columns.push_back(incoming(column) + " AS " + enquote(schema_.table.columns[column].name, '"'));
      }
      // The index's condition also guards the expression, which may fail on rows outside it.
      tests.push_back(fmt::format("({0}) COLLATE {1} = (SELECT {0} FROM (SELECT {2}) WHERE {3})",
                                  term.expression, collation, join(columns, ", "),
                                  key.condition.empty() ? "1" : key.condition));
    }
    if (!key.condition.empty()) tests.insert(tests.begin(), "(" + key.condition + ")");
    return join(tests, " AND ");
  }

  /// For each unique key, the FROM and WHERE that find the row which the write conflicts with.
  std::vector<std::string> conflicts(bool update) const {
    std::vector<std::string> found;
    if (!schema_.rowid.empty()) found.push_back(same_row(row, "NEW"));
    for (const UniqueKey& key : schema_.keys) found.push_back(conflict(key));
    for (std::string& test : found) {
      test = fmt::format("FROM {} AS {} WHERE {}{}", table_, row, test,
                         update ? " AND NOT (" + same_row(row, "OLD") + ")" : "");
    }
    return found;
  }

  std::string any_conflict(bool update) const {
    std::vector<std::string> tests = conflicts(update);
    for (std::string& test : tests) test = fmt::format("EXISTS (SELECT 1 {})", test);
    return join(tests, " OR ");
  }

  std::string hold(bool update) const {
    std::string sql = fmt::format(
        "DELETE FROM {0} WHERE at <> {1} OR id IN (SELECT id FROM {0} WHERE tbl = {2} ORDER BY id DESC LIMIT "
        "-1 OFFSET {3});\n",
        names_.held, now, id_, most_held);
    const std::string rowid = schema_.rowid.empty() ? "NULL" : fmt::format("{}.{}", row, schema_.rowid);
    for (const std::string& found : conflicts(update)) {
      sql += fmt::format(
          "INSERT INTO {0} (tbl, at, rid{1}) SELECT {2}, {3}, {4}{5} {6} AND NOT EXISTS (SELECT 1 FROM {0} "
          "WHERE {0}.tbl = {2} AND {7}) LIMIT 1;\n",
          names_.held, slots_, id_, now, rowid, values(row), found, same_row(names_.held, row));
    }
    return sql;
  }

  /// `is_new_identity` says whether the written row had another identity before, or none.
  std::string displace(const std::string& is_new_identity) const {
    const std::string gone =
        fmt::format("tbl = {} AND (({} AND {}) OR NOT EXISTS (SELECT 1 FROM {} AS {} WHERE {}))", id_,
                    same_row(names_.held, "NEW"), is_new_identity, table_, row, same_row(row, names_.held));
    return fmt::format(
        "INSERT INTO {0} (tbl, op, n, at{1}) SELECT tbl, 'D', {2}, at{1} FROM {3} WHERE at = {4} AND {5};\n"
        "DELETE FROM {3} WHERE at <> {4} OR ({5});\n",
        names_.journal, slots_, schema_.table.columns.size(), names_.held, now, gone);
  }

  std::string journal(char operation, const std::string& owner) const {
    return fmt::format("INSERT INTO {} (tbl, op, n, at{}) VALUES ({}, '{}', {}, {}{});\n", names_.journal,
                       slots_, id_, operation, schema_.table.columns.size(), now, values(owner));
  }

  const TableSchema& schema_;
  const Names& names_;
  std::string prefix_;
  uint32_t id_;
  std::string table_;
  /// ", v1, v2" and so on, for the table's columns.
  std::string slots_;
};

}  // namespace

bool copies_leading_columns(std::string_view sql, const std::vector<std::string>& columns) {
  sql.remove_prefix(std::min(sql.find(", OLD.\""), sql.size()));
  for (const std::string& column : columns) {
    const std::string value = ", OLD." + enquote(column, '"');
    if (!sql.starts_with(value)) return false;
    sql.remove_prefix(value.size());
    if (sql.starts_with(')')) return true;
  }
  return false;
}

std::vector<std::string> trigger_statements(const TableSchema& schema, TableId id, const Names& names) {
  return TriggerWriter(schema, id, names).statements();
}

}  // namespace adit::sqlite

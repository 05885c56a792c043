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

/// Never false for SQL that names the column, in whatever quotes.
bool may_mention(const std::string& sql, const std::string& column) {
  // Quotes within a name may be doubled, so they are all ignored.
  const auto bare = [](std::string text) {
    std::erase_if(text, [](char c) { return c == '"' || c == '\'' || c == '`'; });
    return lower(text);
  };
  const std::string name = bare(column);
  if (name.size() < column.size()) return bare(sql).find(name) != std::string::npos;
  const std::string text = " " + lower(sql) + " ";
  const auto ends_word = [](char c) { return c != '_' && (c < 'a' || c > 'z'); };
  for (size_t at = text.find(name, 1); at != std::string::npos && at + name.size() < text.size();
       at = text.find(name, at + 1)) {
    if (ends_word(text[at - 1]) && ends_word(text[at + name.size()])) return true;
  }
  return false;
}

class TriggerWriter {
 public:
  TriggerWriter(const TableSchema& schema, TableId id, const Names& names)
      : schema_(schema),
        names_(names),
        prefix_(names.triggers_of(id)),
        id_(static_cast<uint32_t>(id)),
        table_(enquote(schema.table.name.table, '"')) {
    for (size_t index = 0; index < schema.table.columns.size(); ++index) {
      const Column& column = schema.table.columns[index];
      // A key that tells the rows apart is needed here, and could not be dropped anyway.
      const bool copies =
          schema.table.screening.needs(column) || (column.key && !schema.goes_by_hidden_rowid());
      (copies ? copied_ : left_out_).push_back(index);
      if (copies) slots_ += fmt::format(", v{}", column.id);
      if (!copies) left_out_ids_ += fmt::format(" {}", column.id);
    }
  }

  std::vector<std::string> statements() const {
    const std::string rekeyed = fmt::format("NOT ({})", same_row("OLD", "NEW"));
    const std::string holds_any = fmt::format("EXISTS (SELECT 1 FROM {})", names_.held);
    const std::string forget_old =
        fmt::format("DELETE FROM {} WHERE tbl = {} AND {}", names_.held, id_, same_row(names_.held, "OLD"));
    const std::string keep_true =
        fmt::format("UPDATE {} SET (tbl{}) = ({}{}) WHERE tbl = {} AND {};\n", names_.held, slots_, id_,
                    values("NEW"), id_, same_row(names_.held, "NEW"));
    std::vector<std::string> all = {
        trigger("bi", "BEFORE INSERT", any_conflict(false), hold(false)),
        trigger("bu", "BEFORE UPDATE", any_conflict(true) + " OR " + rekeyed,
                fmt::format("{} AND {};\n{}", forget_old, rekeyed, hold(true))),
        trigger("bd", "BEFORE DELETE", holds_any, forget_old + ";\n"),
        trigger("ai", "AFTER INSERT", "", displace("1") + journal('I', "NEW")),
        trigger("au", "AFTER UPDATE", "",
                displace(rekeyed) + keep_true + journal('O', "OLD") + journal('N', "NEW")),
        trigger("ad", "AFTER DELETE", "", journal('D', "OLD"))};
    if (!left_out_.empty()) all.push_back(left_out_trigger());
    return all;
  }

 private:
  std::string trigger(const char* suffix, const std::string& event, const std::string& condition,
                      const std::string& body) const {
    return fmt::format("CREATE TRIGGER {}{} {} ON {}{} BEGIN\n{}END", prefix_, suffix, event, table_,
                       condition.empty() ? "" : " WHEN " + condition, body);
  }

  std::string left_out_trigger() const {
    std::vector<std::string> names;
    names.reserve(left_out_.size());
    for (const size_t column : left_out_) names.push_back(enquote(schema_.table.columns[column].name, '"'));
    return trigger("xc", "BEFORE UPDATE OF " + join(names, ", "), "0",
                   fmt::format("SELECT {};\n", replace_all(trim(left_out_ids_), " ", ", ")));
  }

  /// `owner` is OLD, NEW, `row` or the held table.
  std::string value(const std::string& owner, size_t column) const {
    return owner == names_.held ? fmt::format("{}.v{}", owner, schema_.table.columns[column].id)
                                : owner + "." + enquote(schema_.table.columns[column].name, '"');
  }

  std::string values(const std::string& owner) const {
    std::string list;
    for (const size_t column : copied_) list += ", " + value(owner, column);
    return list;
  }

  std::string rowid(const std::string& owner) const {
    return owner + "." + (owner == names_.held ? "rid" : schema_.rowid);
  }

  std::string same_row(const std::string& a, const std::string& b) const {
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
      std::vector<std::string> columns = {"NULL"};
      for (size_t column = 0; column < schema_.table.columns.size(); ++column) {
        const std::string& name = schema_.table.columns[column].name;
        if (may_mention(fmt::format("{} {}", term.expression, key.condition), name))
          columns.push_back(incoming(column) + " AS " + enquote(name, '"'));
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
    const std::string identity = schema_.rowid.empty() ? "NULL" : rowid(row);
    for (const std::string& found : conflicts(update)) {
      sql += fmt::format(
          "INSERT INTO {0} (tbl, at, rid{1}) SELECT {2}, {3}, {4}{5} {6} AND NOT EXISTS (SELECT 1 FROM {0} "
          "WHERE {0}.tbl = {2} AND {7}) LIMIT 1;\n",
          names_.held, slots_, id_, now, identity, values(row), found, same_row(names_.held, row));
    }
    return sql;
  }

  /// `is_new_identity` says whether the written row had another identity before, or none.
  std::string displace(const std::string& is_new_identity) const {
    const std::string gone =
        fmt::format("tbl = {} AND (({} AND {}) OR NOT EXISTS (SELECT 1 FROM {} AS {} WHERE {}))", id_,
                    same_row(names_.held, "NEW"), is_new_identity, table_, row, same_row(row, names_.held));
    return fmt::format(
        "{0} SELECT tbl, {1}, at{2} FROM {3} WHERE at = {4} AND {5};\nDELETE FROM {3} WHERE at <> {4} OR "
        "({5});\n",
        into_journal(), heading('D'), image(names_.held), names_.held, now, gone);
  }

  std::string journal(char operation, const std::string& owner) const {
    return fmt::format("{} VALUES ({}, {}, {}{});\n", into_journal(), id_, heading(operation), now,
                       image(owner));
  }

  std::string into_journal() const {
    return fmt::format("INSERT INTO {} (tbl, op, n, at{}{})", names_.journal, slots_,
                       schema_.goes_by_hidden_rowid() ? fmt::format(", v{}", schema_.rowid_slot()) : "");
  }

  std::string heading(char operation) const {
    return fmt::format("'{}{}', {}", operation, left_out_ids_, schema_.table.last_column);
  }

  std::string image(const std::string& owner) const {
    return values(owner) + (schema_.goes_by_hidden_rowid() ? ", " + rowid(owner) : "");
  }

  const TableSchema& schema_;
  const Names& names_;
  std::string prefix_;
  uint32_t id_;
  std::string table_;
  /// The places of the table's columns.
  std::vector<size_t> copied_;
  std::vector<size_t> left_out_;
  /// ", v1, v2" and so on for the first, and " 3 4" for the second.
  std::string slots_;
  std::string left_out_ids_;
};

}  // namespace

std::vector<std::string> trigger_statements(const TableSchema& schema, TableId id, const Names& names) {
  return TriggerWriter(schema, id, names).statements();
}

bool has_current_triggers(const TableSchema& schema, TableId id, const Names& names) {
  // SQLite fires the newest trigger first. Other pipelines' triggers write no captured table.
  std::vector<std::string> newest;
  for (const SchemaObject& trigger : schema.objects) {
    const bool ours = trigger.name.starts_with(names.prefix);
    if (trigger.type == "trigger" && (ours || (!newest.empty() && !trigger.name.starts_with("adit_"))))
      newest.push_back(trigger.sql);
  }
  return newest == trigger_statements(schema, id, names);
}

}  // namespace adit::sqlite

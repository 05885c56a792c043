#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "ddlgen/sql_literal.hpp"
#include "publish/format.hpp"
#include "publish/mysql_literal.hpp"

namespace adit {
namespace {

char name_quote_of(const Table& table) {
  return table.engine == "mysql" ? '`' : '"';
}

std::string sql_table_name(const Table& table) {
  const char quote = name_quote_of(table);
  return (table.has_schemas ? enquote(table.name.schema, quote) + "." : "") +
         enquote(table.name.table, quote);
}

/// Null if they lack that field's column.
const Column* column_among(const Fields& fields, const Field& field) {
  const auto found =
      std::ranges::find(fields, field.column.id, [](const Field& one) { return one.column.id; });
  return found == fields.end() ? nullptr : &found->column;
}

/// Statements in the source's own dialect, which bring a copy of the chosen columns along.
class SqlFormat : public Format {
 public:
  explicit SqlFormat(Route its_route)
      : Format(std::move(its_route)),
        sqlite_(route().table.engine == "sqlite"),
        mysql_(route().table.engine == "mysql"),
        quote_(name_quote_of(route().table)),
        table_(sql_table_name(route().table)) {
    for (const Column& column : route().table.columns) names_.push_back(enquote(column.name, quote_));
    has_key_ = !key().empty() && std::ranges::all_of(key(), [&](const Field& part) {
      return std::ranges::count(fields(), part.place, &Field::place) > 0;
    });
  }

 private:
  void write_change(std::string& out, const Transaction& /*transaction*/, const Change& change,
                    int64_t /*sequence*/) override {
    if (change.operation == Operation::Truncate) {
      out.append(sqlite_ ? "DELETE FROM " : "TRUNCATE TABLE ") += table_;
    } else if (change.operation == Operation::Delete) {
      out.append("DELETE FROM ") += table_;
      append_where(out, change.old_row);
    } else if (change.operation == Operation::Update) {
      append_update(out, change);
    } else {
      append_insert(out, change.new_row);
    }
    out += ';';
  }

  void append_literal(std::string& out, const Field& field, Cell cell) const {
    if (mysql_) return append_mysql_literal(out, cell, field.column.type);
    sqlite_ ? append_sqlite_literal(out, cell) : append_postgresql_literal(out, cell);
  }

  void append_insert(std::string& out, std::span<const Cell> row) const {
    out.append("INSERT INTO ") += table_;
    const size_t start = out.size();
    for (const Field& field : fields()) {
      if (row[field.place].form != Form::NotSent)
        out.append(out.size() == start ? " (" : ", ") += names_[field.place];
    }
    if (out.size() == start) {
      out += mysql_ ? " VALUES ()" : " DEFAULT VALUES";
      return;
    }
    const char* before = ") VALUES (";
    for (const Field& field : fields()) {
      if (row[field.place].form == Form::NotSent) continue;
      out += std::exchange(before, ", ");
      append_literal(out, field, row[field.place]);
    }
    out += ')';
  }

  void append_update(std::string& out, const Change& change) const {
    if (fields().empty()) {
      out += "-- an update of columns that are not published";
      return;
    }
    out.append("UPDATE ") += table_;
    const size_t start = out.size();
    for (const Field& field : fields()) {
      const Cell cell = change.new_row[field.place];
      if (cell.form == Form::NotSent || cell == change.old_row[field.place]) continue;
      out.append(out.size() == start ? " SET " : ", ").append(names_[field.place]) += " = ";
      append_literal(out, field, cell);
    }
    if (const std::string& last = names_[fields().back().place]; out.size() == start)
      out.append(" SET ").append(last).append(" = ") += last;
    append_where(out, change.old_row);
  }

  /// Without a key, one of the rows that are exactly alike stands for the one that changed.
  void append_where(std::string& out, std::span<const Cell> row) const {
    const auto known = [&](const Field& field) { return row[field.place].has_value(); };
    if (has_key_ && std::ranges::all_of(key(), known)) {
      for (const Field& field : key()) {
        out.append(&field == key().data() ? " WHERE " : " AND ").append(names_[field.place]) += " = ";
        append_literal(out, field, row[field.place]);
      }
      return;
    }
    if (!mysql_) {
      out += sqlite_ ? " WHERE _rowid_ = (SELECT _rowid_ FROM "
                     : " WHERE (tableoid, ctid) = (SELECT tableoid, ctid FROM ";
      out += table_;
    }
    const char* before = " WHERE ";
    for (const Field& field : fields()) {
      if (row[field.place].form == Form::NotSent) continue;
      out += std::exchange(before, " AND ");
      append_exact_match(out, field, row[field.place]);
    }
    out += mysql_ ? " LIMIT 1" : " LIMIT 1)";
  }

  /// `=` takes 1.5 for 1.50, 1 for 1.0 and perhaps A for a, and some types lack it.
  void append_exact_match(std::string& out, const Field& field, Cell cell) const {
    const std::string& name = names_[field.place];
    const Type& type = field.column.type;
    if (mysql_) {
      append_mysql_match(out, name, cell, type);
    } else if (cell.form == Form::Null) {
      out.append(name) += sqlite_ ? " IS NULL" : "::text IS NULL";  // A row of NULLs IS NULL too.
    } else if (sqlite_) {
      if (cell.form == Form::Int64 || cell.form == Form::Float64)
        out.append("typeof(").append(name) +=
            cell.form == Form::Int64 ? ") = 'integer' AND " : ") = 'real' AND ";
      out.append(name) += cell.form == Form::Text ? " COLLATE BINARY = " : " = ";
      append_literal(out, field, cell);
    } else if (cell.form == Form::Text || cell.form == Form::Decimal || cell.form == Form::Float32 ||
               cell.form == Form::Float64) {
      out.append(name) += "::text COLLATE \"C\" = CAST(";
      append_literal(out, field, cell);
      out.append(" AS ").append(type.native.empty() ? "text" : type.native) += ")::text";
    } else {
      out.append(name) += " = ";
      append_literal(out, field, cell);
    }
  }

  void write_event(std::string& out, const Transaction& /*transaction*/, const TableEvent& event,
                   const Position& /*position*/, const Route* before) override {
    out += "-- ";
    for (const char c : event.description) out += static_cast<uint8_t>(c) < ' ' ? ' ' : c;
    if (event.needs_reload) out += " (needs RELOAD)";
    out += '\n';
    if (before == nullptr) return;
    append_move(out, before->table);
    append_drops_and_renames(out, *before);
    for (const Field& field : fields()) append_new_type(out, field, column_among(before->fields, field));
  }

  void append_move(std::string& out, Table earlier) const {
    const TableName& name = route().table.name;
    if (mysql_) {
      if (earlier.name != name)
        out += fmt::format("RENAME TABLE {} TO {};\n", sql_table_name(earlier), table_);
      return;
    }
    if (earlier.name.schema != name.schema) {
      out +=
          fmt::format("ALTER TABLE {} SET SCHEMA {};\n", sql_table_name(earlier), enquote(name.schema, '"'));
      earlier.name.schema = name.schema;
    }
    if (earlier.name.table != name.table)
      out += fmt::format("ALTER TABLE {} RENAME TO {};\n", sql_table_name(earlier), enquote(name.table, '"'));
  }

  void append_drops_and_renames(std::string& out, const Route& before) const {
    const auto rename = [&](const std::string& from, const std::string& to) {
      out += fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {};\n", table_, enquote(from, quote_),
                         enquote(to, quote_));
    };
    std::vector<std::pair<std::string, std::string>> renames;
    for (const Field& field : before.fields) {
      const Column* now = column_among(fields(), field);
      if (now == nullptr) {
        out += fmt::format("ALTER TABLE {} DROP COLUMN {};\n", table_, enquote(field.column.name, quote_));
      } else if (now->name != field.column.name) {
        renames.emplace_back(field.column.name, now->name);
      }
    }
    // Several may have changed places.
    for (size_t index = 0; renames.size() > 1 && index < renames.size(); ++index) {
      const std::string aside = fmt::format("adit renames {}", index);
      rename(std::exchange(renames[index].first, aside), aside);
    }
    for (const auto& [from, to] : renames) rename(from, to);
  }

  void append_new_type(std::string& out, const Field& field, const Column* earlier) const {
    const Column& column = field.column;
    const std::string type = column.type.native.empty() && !sqlite_ ? "text" : column.type.native;
    if (earlier == nullptr) {
      out += fmt::format("ALTER TABLE {} ADD COLUMN {} {}", table_, names_[field.place], type);
      if (column.backfill)
        out += " DEFAULT " + (mysql_ ? mysql_default(column.type, *column.backfill)
                                     : default_literal(*column.backfill, column.backfill_form));
      out += ";\n";
    } else if (mysql_ && earlier->type.native != column.type.native) {
      out += fmt::format("ALTER TABLE {} MODIFY {} {};\n", table_, names_[field.place], type);
    } else if (!sqlite_ && earlier->type.native != column.type.native) {
      out += fmt::format("ALTER TABLE {0} ALTER COLUMN {1} TYPE {2} USING CAST({1} AS {2});\n", table_,
                         names_[field.place], type);
    }
  }

  /// In parentheses, without which MySQL gives a TEXT or BLOB no default.
  static std::string mysql_default(const Type& type, const std::string& text) {
    std::string bytes;
    append_parsed(bytes, form_of(type.kind), text);
    std::string literal = "(";
    append_mysql_literal(literal, {form_of(type.kind), bytes}, type);
    return literal + ")";
  }

  std::string default_literal(const std::string& text, Form form) const {
    if (!sqlite_ || form == Form::Null || form == Form::Text || form == Form::RawText)
      return enquote(text, '\'');
    std::string bytes;
    append_parsed(bytes, form, text);
    std::string literal;
    append_sqlite_literal(literal, {form, bytes});
    return literal;
  }

  bool sqlite_;
  bool mysql_;
  char quote_;
  std::string table_;
  /// By the place of the column.
  std::vector<std::string> names_;
  /// Whether all of a primary key is among the fields.
  bool has_key_ = false;
};

}  // namespace

std::unique_ptr<Format> make_sql_format(Route route) {
  return std::make_unique<SqlFormat>(std::move(route));
}

}  // namespace adit

#include "apply/odbc/inserter.hpp"

#include <fmt/core.h>

#include <cmath>

#include "apply/odbc/statement.hpp"
#include "base/text.hpp"
#include "change/calendar.hpp"
#include "change/table_json.hpp"
#include "ddlgen/lacks.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::odbc {
namespace {

bool is_float_cell(const Cell& cell) {
  return cell.form == Form::Float32 || cell.form == Form::Float64;
}

class ArrayInserter : public Inserter {
 public:
  ArrayInserter(const Connection& connection, const Layout& layout)
      : connection_(connection), profile_(connection.profile()), dialect_(connection.dialect()) {
    for (const StageColumn& column : layout.columns) {
      if (column.live) columns_.push_back(column_for(column));
    }
    rows_ = {columns_.size(), connection.is_wide()};
    const std::string verb = profile_.statement("insert_verb");
    into_ = fmt::format("{} INTO {} ({})",
                        verb.empty() ? "INSERT" : value_of(connection, verb, {layout.name.table}),
                        dialect_.sql_name(layout.name), column_list(layout, dialect_));
  }

  size_t add(std::span<const Cell> row) override {
    const size_t before = rows_.bytes.size();
    for (size_t index = 0; index < row.size(); ++index) {
      Column& column = columns_[index];
      if (!row[index].has_value()) {
        rows_.values.emplace_back();
        continue;
      }
      if (const std::string_view lack = column.lacks.in(row[index]); !lack.empty() && refusal_.empty())
        refusal_ = fmt::format("{} cannot hold the value for {}: {}", dialect_.title, column.name, lack);
      dialect_.has_storage_classes ? hold_in_its_class(row[index]) : hold(row[index], column);
      column.slots |= 1U << static_cast<int>(rows_.values.back().slot);
    }
    return rows_.bytes.size() - before + row.size() * sizeof(HeldRows::Value);
  }

  void send() override {
    const HeldRows rows = std::exchange(rows_, {rows_.width, rows_.is_wide});
    std::vector<Parameter> parameters;
    const std::string sql = statement_for(parameters);
    if (!refusal_.empty()) {
      throw Error(Fault::Refused, std::exchange(refusal_, ""), "leave the column out, or set the row aside");
    }
    // A handle for each send, since a thousand tables would pass some engines' limit of open cursors.
    Statement statement(connection_);
    for (size_t first = 0, end = 0; first < rows.count(); first = end) {
      end = rows.end_of_run(first);
      statement.execute(sql, rows, parameters, first, end);
      statement.finish();
    }
  }

 private:
  struct Column {
    std::string name;
    Lacks lacks;
    bool is_text;
    Slot slot;
    /// What stands for its value in the statement.
    std::string mark;
    /// A bit for each slot that its held values have.
    unsigned slots = 0;
  };

  Column column_for(const StageColumn& column) const {
    const Kind kind = column.type.kind;
    const bool is_text = is_staged_as_text(column.type, dialect_);
    const bool is_binary_float = (kind == Kind::Float32 || kind == Kind::Float64) && !profile_.floats_as_text;
    const auto mark = profile_.parameters.find(kind_name(kind));
    return {column.name, Lacks(column.type, dialect_), is_text,
            is_text               ? Slot::Text
            : kind == Kind::Bytes ? Slot::Bytes
            : is_binary_float     ? Slot::Float
                                  : Slot::Text,
            is_text || mark == profile_.parameters.end() ? "?" : mark->second};
  }

  template <typename Number>
  void hold_number(Slot slot, Number number) {
    rows_.add(slot, {reinterpret_cast<const char*>(&number), sizeof number});
  }

  void hold(const Cell& cell, const Column& column) {
    if (column.slot == Slot::Bytes || cell.form == Form::Text) return rows_.add(column.slot, cell.bytes);
    if (column.slot == Slot::Float) {
      return hold_number(Slot::Float,
                         is_float_cell(cell) ? as_double(cell) : static_cast<double>(cell.integer()));
    }
    scratch_.clear();
    if (!column.is_text && cell.form == Form::Boolean) {
      scratch_ = cell.integer() != 0 ? "1" : "0";
    } else if (!column.is_text && cell.form == Form::TimestampTz) {
      append_timestamp(scratch_, cell.integer(), profile_.utc);
    } else {
      append_text(scratch_, cell);
      // `Inf` is the spelling that all engines read.
      if (!column.is_text && is_float_cell(cell) && scratch_.ends_with("inity"))
        scratch_.resize(scratch_.size() - 5);
    }
    rows_.add(Slot::Text, scratch_);
  }

  void hold_in_its_class(const Cell& cell) {
    const Cell stored = as_stored(cell, {}, dialect_, scratch_);
    switch (stored.form) {
      case Form::Int64: return hold_number(Slot::Integer, stored.integer());
      case Form::Float64: return hold_number(Slot::Float, stored.float64());
      case Form::Bytes: return rows_.add(Slot::Bytes, stored.bytes);
      case Form::RawText: return rows_.add(Slot::RawText, stored.bytes);
      default: return rows_.add(Slot::Text, stored.bytes);
    }
  }

  /// An array has one type. So a column with values of several storage classes gets a parameter for each, of
  /// which at most one has a value in any row.
  std::string statement_for(std::vector<Parameter>& parameters) {
    std::vector<std::string> values;
    for (size_t index = 0; index < columns_.size(); ++index) {
      Column& column = columns_[index];
      const unsigned slots = std::exchange(column.slots, 0);
      if (!dialect_.has_storage_classes) {
        parameters.push_back({index, column.slot});
        values.push_back(column.mark);
        continue;
      }
      std::vector<std::string> marks;
      for (const Slot slot : {Slot::Text, Slot::Bytes, Slot::RawText, Slot::Integer, Slot::Float}) {
        if ((slots >> static_cast<int>(slot) & 1) == 0) continue;
        const bool is_binary = slot == Slot::Bytes || slot == Slot::RawText;
        parameters.push_back({index, slot, is_binary ? Parameter::Part::Padded : Parameter::Part::Whole});
        if (is_binary) parameters.push_back({index, slot, Parameter::Part::Size});
        marks.emplace_back(slot == Slot::RawText ? "CAST(substr(?, 1, ?) AS TEXT)"
                           : is_binary           ? "substr(?, 1, ?)"
                                                 : "?");
      }
      values.push_back(marks.empty()       ? "NULL"
                       : marks.size() == 1 ? marks[0]
                                           : fmt::format("coalesce({})", join(marks, ", ")));
    }
    return fmt::format("{} VALUES ({})", into_, join(values, ", "));
  }

  const Connection& connection_;
  const Profile& profile_;
  const Dialect& dialect_;
  std::vector<Column> columns_;
  std::string into_;
  HeldRows rows_;
  std::string scratch_;
  /// Why the held rows cannot be sent. It waits for `send`, where apply looks for the row to blame.
  std::string refusal_;
};

}  // namespace

std::unique_ptr<Inserter> make_inserter(const Connection& connection, const Layout& layout) {
  return std::make_unique<ArrayInserter>(connection, layout);
}

}  // namespace adit::odbc

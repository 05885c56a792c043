#include "mine/sqlite/trigger_text.hpp"

#include "base/text.hpp"

namespace adit::sqlite {
namespace {

/// Passes all up to and including `mark`; everything, if it is not there.
void skip_past(std::string_view& sql, std::string_view mark) {
  const size_t at = sql.find(mark);
  sql.remove_prefix(at == std::string_view::npos ? sql.size() : at + mark.size());
}

uint32_t take_number(std::string_view& sql) {
  const std::string_view digits = sql.substr(0, sql.find_first_not_of("0123456789"));
  sql.remove_prefix(digits.size());
  return static_cast<uint32_t>(to_integer(digits).value_or(0));
}

/// `sql` begins just after the opening quote.
std::string take_name(std::string_view& sql) {
  std::string name;
  while (true) {
    name += sql.substr(0, sql.find('"'));
    skip_past(sql, "\"");
    if (!sql.starts_with('"')) return name;
    name += '"';
    sql.remove_prefix(1);
  }
}

}  // namespace

CopiedColumns parse_copied_columns(std::string_view sql, const Names& names) {
  skip_past(sql, "INSERT INTO " + names.journal);
  std::string_view slots = sql;
  skip_past(sql, "'D");
  skip_past(sql, "', ");
  CopiedColumns copied{.last_column = take_number(sql)};
  skip_past(sql, ")");
  while (sql.starts_with(", OLD.\"")) {
    skip_past(sql, "\"");
    skip_past(slots, ", v");
    copied.columns.push_back({take_number(slots), take_name(sql)});
  }
  return copied;
}

std::vector<RuledColumn> parse_left_out_columns(std::string_view sql) {
  std::vector<RuledColumn> columns;
  skip_past(sql, "UPDATE OF");
  std::string_view ids = sql.substr(std::min(sql.rfind("SELECT "), sql.size()));
  while (sql.starts_with(" \"") || sql.starts_with(", \"")) {
    skip_past(sql, "\"");
    skip_past(ids, " ");
    columns.push_back({take_number(ids), take_name(sql)});
  }
  return columns;
}

}  // namespace adit::sqlite

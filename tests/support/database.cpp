#include "tests/support/database.hpp"

#include <stdexcept>

namespace adit::test {

std::string TableName::quoted() const {
  return quote_name(schema) + "." + quote_name(name);
}

Lines Database::lines(const std::string& sql) {
  Lines spelled;
  for (const Row& row : query(sql).rows) spelled.push_back(spell_row(row));
  return spelled;
}

std::string Database::line(const std::string& sql) {
  const Lines all = lines(sql);
  if (all.size() != 1) throw std::runtime_error(std::to_string(all.size()) + " rows, not one, from " + sql);
  return all.front();
}

std::int64_t Database::number(const std::string& sql) {
  const std::string text = line(sql);
  if (text.empty() || text.find_first_not_of("-0123456789") != std::string::npos) {
    throw std::runtime_error(text + " is not an integer, from " + sql);
  }
  return std::stoll(text);
}

std::string Database::column_names(const std::string& table) {
  Row names;
  for (const Column& column : query("SELECT * FROM " + table + " LIMIT 0").columns) {
    names.push_back({Kind::text, column.name});
  }
  return spell_row(names);
}

std::string quote_name(const std::string& name) {
  return '"' + replace_all(name, "\"", "\"\"") + '"';
}

std::string quote_text(const std::string& text) {
  return '\'' + replace_all(text, "'", "''") + '\'';
}

}  // namespace adit::test

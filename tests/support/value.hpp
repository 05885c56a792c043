#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace adit::test {

// An SQLite storage class, or the family of a server's type; `text` stands for every type not listed.
enum class Kind { null, boolean, integer, decimal, real, blob, text };

// One value, exactly. From PostgreSQL, `text` is the server's own output. From SQLite, it is an integer's
// digits, `spell_real` of a real, `spell_blob` of a blob, or the bytes of a text.
struct Value {
  Kind kind = Kind::null;
  std::string text;

  bool operator==(const Value&) const = default;
};

using Row = std::vector<Value>;

struct Column {
  std::string name;
  Kind kind = Kind::text;  // of the declared type; always `text` in SQLite and CSV, which declare none
};

struct Result {
  std::vector<Column> columns;
  std::vector<Row> rows;

  // The place of the column with that name. Throws if there is none.
  size_t index_of(std::string_view name) const;
};

// The shortest decimal that reads back as `number`, laid out as PostgreSQL prints a float8.
std::string spell_real(double number);

// The same for a float4.
std::string spell_short_real(float number);

// `\x` and two hexadecimal digits a byte.
std::string spell_blob(std::string_view bytes);

// The values joined by `|`, with NULL as `NULL`.
std::string spell_row(const Row& row);

// A decimal such as `-1.5e+20`, with its exponent multiplied out.
std::string without_exponent(const std::string& decimal);

}  // namespace adit::test

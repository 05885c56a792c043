#pragma once

#include <map>
#include <string>

#include "base/bytes.hpp"
#include "change/table.hpp"
#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

/// Turns the source's types into Adit's. A domain is its base type and an enum is text. A type that
/// every PostgreSQL has keeps its name; any other, or one that was dropped before Adit saw it, has none.
class Types {
 public:
  explicit Types(Catalog& catalog) : catalog_(catalog) {}

  /// A column with only its name and type.
  Column column(std::string name, Oid type, int32_t modifier);
  /// Learns the types of a definition, for rows that are read after one of them has been dropped.
  void remember(const Table& table);

 private:
  const Type& of(Oid type, int32_t modifier);
  Type look_up(Oid type, int32_t modifier);

  Catalog& catalog_;
  std::map<std::pair<Oid, int32_t>, Type> known_;
};

/// The cell for a value in PostgreSQL's binary form, which it views. Kind Native has no binary form
/// that Adit reads, and is taken as text.
[[gnu::always_inline]] inline Cell binary_cell(Kind kind, Form form, std::string_view bytes) {
  if (kind == Kind::Jsonb) {
    if (!bytes.starts_with('\1')) throw_malformed("a jsonb value has an unknown version");
    bytes.remove_prefix(1);
  }
  if (size_of(form) != variable_size && static_cast<size_t>(size_of(form)) != bytes.size()) {
    throw_malformed("a value has the wrong size for its type");
  }
  return {form, bytes};
}

}  // namespace adit::postgresql

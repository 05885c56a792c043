#include "apply/mesh/tokens.hpp"

#include <algorithm>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::mesh {
namespace {

/// Not so 1.0 and 1.00, or two spellings of a `citext`.
bool is_equal_only_if_spelled_alike(Kind kind) {
  return kind != Kind::Decimal && kind != Kind::Float32 && kind != Kind::Float64 && kind != Kind::Jsonb &&
         kind != Kind::Native;
}

}  // namespace

TableName name_in_target(const Table& table) {
  return {table.rules.schema.empty() ? table.prepared_as.schema : table.rules.schema,
          table.rules.table.empty() ? table.prepared_as.table : table.rules.table};
}

Tokens::Tokens(Target& target) {
  for (const auto& row : target.query(std::string(embedded_files().at("mesh/keys.sql")), 6)) {
    Key& key = keys_[{row[0], row[1]}][row[2]];
    key.valued = row[3];
    key.nulls_clash = row[4] == "t";
    key.columns.push_back(row[5]);
  }
}

Tokens::Plan Tokens::plan(const Table& table) const {
  const TableName name{lower(name_in_target(table).schema), lower(name_in_target(table).table)};
  // Apply finds a row by the source's key, or without one by all its values.
  const bool has_key = std::ranges::any_of(table.columns, &Column::key);
  Recipe own{checksum(name.text()), true};
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (table.columns[place].key || !has_key) own.places.push_back(place);
  }
  Plan made{table.columns, {own}};
  if (!keys_.contains(name)) return made;
  for (const auto& [id, key] : keys_.at(name)) {
    Recipe recipe{checksum(key.valued), key.nulls_clash};
    for (const std::string& wanted : key.columns) {
      const auto column = std::ranges::find(table.columns, wanted, &Column::name);
      if (column != table.columns.end() && !column->excluded &&
          is_equal_only_if_spelled_alike(column->type.kind))
        recipe.places.push_back(column - table.columns.begin());
    }
    if (recipe.places.size() < key.columns.size()) recipe.places.clear();
    if (recipe.seed != own.seed || recipe.places != own.places) made.recipes.push_back(std::move(recipe));
  }
  return made;
}

const std::vector<Token>& Tokens::of(const Table& table, const Change& change) {
  Plan& known = plans_[table.id];
  if (known.columns.data() != table.columns.data() || known.columns.size() != table.columns.size())
    known = plan(table);
  tokens_.clear();
  for (const Recipe& recipe : known.recipes) {
    if (!change.old_row.empty()) add(recipe, change.old_row);
    if (!change.new_row.empty()) add(recipe, change.new_row);
  }
  return tokens_;
}

void Tokens::add(const Recipe& recipe, std::span<const Cell> row) {
  // A sum of texts, since a foreign key may have its columns in another order, and of wider types.
  Token token = recipe.seed;
  for (const size_t place : recipe.places) {
    if (!row[place].has_value() && !recipe.nulls_clash) return;
    text_.clear();
    append_text(text_, row[place]);
    token += checksum(std::string_view(text_).substr(0, text_.find_last_not_of(' ') + 1));  // As `char` does.
  }
  if (tokens_.empty() || tokens_.back() != token) tokens_.push_back(token);
}

}  // namespace adit::mesh

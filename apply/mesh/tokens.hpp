#pragma once

#include <map>
#include <unordered_map>

#include "apply/target.hpp"
#include "change/change.hpp"

namespace adit::mesh {

/// Of a mirror from PostgreSQL to PostgreSQL.
TableName name_in_target(const Table& table);

/// A hash of one value of one key.
using Token = uint64_t;

/// Tells which changes have to keep their order: those that share a token. A change has one for each primary,
/// unique and foreign key of its old and of its new row. Unrelated changes may share one too, which only
/// makes the later wait.
class Tokens {
 public:
  /// Reads the keys from the target's catalogue.
  explicit Tokens(Target& target);

  /// They live until the next call.
  const std::vector<Token>& of(const Table& table, const Change& change);
  /// After a new definition.
  void forget(TableId table) { plans_.erase(table); }

 private:
  struct Key {
    /// The table whose values they are: its own, or the one that it refers to.
    std::string valued;
    bool nulls_clash = false;
    std::vector<std::string> columns;
  };

  /// Without places, all of a table's rows share the token.
  struct Recipe {
    Token seed = 0;
    bool nulls_clash = false;
    std::vector<size_t> places;

    bool operator==(const Recipe&) const = default;
  };

  struct Plan {
    /// Of the definition that it was made from.
    std::span<const Column> columns;
    std::vector<Recipe> recipes;
  };

  Plan plan(const Table& table) const;
  void add(const Recipe& recipe, std::span<const Cell> row);

  /// By the table's name in lower case, and the key's id.
  std::map<TableName, std::map<std::string, Key>> keys_;
  std::unordered_map<TableId, Plan> plans_;
  std::vector<Token> tokens_;
  std::string text_;
};

}  // namespace adit::mesh

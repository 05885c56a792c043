#pragma once

#include <string>
#include <vector>

#include "config/name.hpp"

namespace adit {

/// A SET_CONFLICT_HANDLERS line. One for a table wins over one for its schema, and that over the default,
/// whatever their order; of those for one subject, the last decides.
struct HandlerRule {
  /// Neither a table nor a schema for the default.
  Subject subject;
  /// INSERT, UPDATE, DELETE or TRANSACTION.
  std::string operation;
  /// A kind of conflict, or NO_DATA or DATA, which stand for several.
  std::string kind;
  ConflictHandler handler;

  bool operator==(const HandlerRule&) const = default;

  /// The keys of `StageRules::handlers` that it sets.
  std::vector<std::string> cases() const;
};

}  // namespace adit

#pragma once

#include <optional>

#include "change/table.hpp"
#include "ddlgen/dialect.hpp"

namespace adit {

/// The type that a stage column of type `present` must have to keep its values exactly and to take
/// those of type `incoming` too. Nothing if the target has no such type, or cannot change to it.
std::optional<Type> widened(const Type& present, const Type& incoming, const Dialect& dialect);

}  // namespace adit

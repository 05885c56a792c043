#pragma once

#include <string>

#include "ddlgen/dialect.hpp"

/// What a source's value becomes in a target's column.
namespace adit {

/// For a float of either size. A short one gives the double that reads as it does: 0.1, not
/// 0.10000000149011612. Either converts back exactly.
double as_double(const Cell& cell);

/// The cell that reading it back gives: its storage class if the target has those, otherwise its text;
/// MySQL's doubles and blobs stay what they are. The result may view `scratch`.
Cell as_stored(const Cell& cell, const Type& type, const Dialect& dialect, std::string& scratch);

/// Text as a literal that means the same whatever the session's settings.
std::string text_literal(const std::string& text, const Dialect& dialect);

/// What `as_stored` gives, as a literal in SQL.
std::string sql_literal(const Cell& cell, const Type& type, const Dialect& dialect);

}  // namespace adit

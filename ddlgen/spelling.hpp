#pragma once

#include <string>

#include "ddlgen/dialect.hpp"

namespace adit {

/// The spelling of a name that unquoted SQL finds, in lower case and of any length.
std::string folded_name(const std::string& wanted, const Dialect& dialect);

/// Whether that spelling has `_` for a letter, so that many names would share it.
bool loses_letters(const std::string& wanted, const Dialect& dialect);

}  // namespace adit

#pragma once

#include <span>
#include <string>

#include "change/value.hpp"

namespace adit {

/// Appends one RFC 4180 record with its CRLF. NULL is an empty field and empty text is `""`.
void append_csv_record(std::string& out, std::span<const Cell> cells);

/// The same, with an apostrophe before each value that a spreadsheet could take for a formula. A value that
/// looks as if it had been given one gets another, so that it can be told apart.
void append_spreadsheet_record(std::string& out, std::span<const Cell> cells);

/// Appends `text` with each double quote in it doubled.
void append_doubling_quotes(std::string& out, std::string_view text);

}  // namespace adit

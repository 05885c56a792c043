#pragma once

#include <string>
#include <string_view>

#include "change/table.hpp"

/// JSON, written straight into a message: a document model would allocate for each value.
namespace adit {

/// `text` is UTF-8.
void append_json_string(std::string& out, std::string_view text);

/// A date or timestamp in ISO 8601, in quotes. A year outside 0000 to 9999 has a sign, and 1 BC is 0000.
void append_iso_string(std::string& out, Cell cell);

/// A cell of a column of that kind, exactly; docs/messages.md has the spellings. One that was not sent is
/// null.
void append_json_value(std::string& out, Cell cell, Kind kind);

}  // namespace adit

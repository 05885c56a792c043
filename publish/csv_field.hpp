#pragma once

#include <span>
#include <string>

#include "change/value.hpp"

namespace adit {

/// Appends one RFC 4180 record with its CRLF. NULL is an empty field and empty text is `""`.
void append_csv_record(std::string& out, std::span<const Cell> cells);

}  // namespace adit

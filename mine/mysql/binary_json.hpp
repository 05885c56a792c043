#pragma once

#include <string>
#include <string_view>

namespace adit::binlog {

/// Appends a value of MySQL's JSON type as that server prints it, so that a change agrees with a loaded row.
void append_binary_json(std::string& out, std::string_view bytes);

}  // namespace adit::binlog

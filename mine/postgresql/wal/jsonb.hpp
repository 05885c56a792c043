#pragma once

#include <string>
#include <string_view>

namespace adit::wal {

/// Appends a stored jsonb value as the server prints it. It nests as deep as memory allows.
void append_jsonb(std::string& out, std::string_view stored);

}  // namespace adit::wal

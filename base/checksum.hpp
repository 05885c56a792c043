#pragma once

#include <cstdint>
#include <string_view>

namespace adit {

/// XXH3, 64 bits. Stored files and stage names depend on its values.
uint64_t checksum(std::string_view bytes, uint64_t seed = 0);

}  // namespace adit

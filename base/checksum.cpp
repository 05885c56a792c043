#include "base/checksum.hpp"

#include <xxhash.h>

namespace adit {

uint64_t checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace adit

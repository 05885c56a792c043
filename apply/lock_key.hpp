#pragma once

#include <string>

#include "base/checksum.hpp"

namespace adit {

/// The number of one of Adit's locks in a target. It is the same by whichever way the target is reached.
inline int64_t lock_key(const std::string& name) {
  return static_cast<int64_t>(checksum("adit " + name) >> 1);
}

}  // namespace adit

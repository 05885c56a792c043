#pragma once

#include "base/bytes.hpp"

namespace adit {

/// Appends many small pieces to a string with one check of its capacity, which is most of the cost of each.
/// Nothing else may touch the string meanwhile.
class Appender {
 public:
  /// `most` bounds all that will be appended.
  Appender(std::string& out, size_t most) : out_(out) {
    const size_t start = out.size();
    out.resize(start + most);
    at_ = out.data() + start;
  }
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;
  ~Appender() { out_.resize(at_ - out_.data()); }

  template <std::integral T>
  void put(T value) {
    store(at_, value);
    at_ += sizeof value;
  }

  void varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) put(static_cast<char>(value | 0x80));
    put(static_cast<char>(value));
  }

  void bytes(std::string_view bytes) {
    // With a constant size, the copy is one instruction.
    if (bytes.size() == 8) {
      std::memcpy(at_, bytes.data(), 8);
    } else if (bytes.size() == 4) {
      std::memcpy(at_, bytes.data(), 4);
    } else {
      bytes.copy(at_, bytes.size());
    }
    at_ += bytes.size();
  }

 private:
  std::string& out_;
  char* at_;
};

}  // namespace adit

#pragma once

#include <string>
#include <unordered_map>

#include "mine/postgresql/wal/format.hpp"

/// Values of variable length, as a row stores them: with a short or a long header, compressed, or as a
/// pointer to chunks in the table's TOAST relation.
namespace adit::wal {

/// Passes the one that begins at `offset` or, if it has a long header, after the padding there. Returns it
/// with its header.
std::string_view take_varlena(std::string_view bytes, size_t& offset, size_t alignment);

/// True for one with a header of one byte, before which there is no padding.
inline bool is_short(char first) {
  return (first & 1) != 0 && first != 1;
}

/// The content of one that is neither compressed nor a pointer.
std::string_view plain_content(std::string_view varlena);

/// The chunks that a transaction has written for its next row.
class Toast {
 public:
  void add(Oid value, int32_t sequence, std::string_view chunk);
  void clear();

  /// The content, which may lie in `room`. Nothing for a pointer to chunks that were written earlier.
  std::optional<std::string_view> content(std::string_view varlena, std::string& room) const;

 private:
  struct Chunks {
    int32_t count = 0;
    std::string bytes;
  };

  std::unordered_map<Oid, Chunks> values_;
};

}  // namespace adit::wal

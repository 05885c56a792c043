#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.hpp"

/// The decoder of Oracle's redo touches no file. Oracle does not publish the format; docs/oracle.md says
/// which parts real redo has confirmed. A record is a header and change vectors, and a vector a header and
/// fields.
namespace adit::oracle {

/// How one log's bytes are read.
struct Format {
  /// The database's COMPATIBLE setting, whose top byte is the major release.
  uint32_t compatibility = 0;
  bool big_endian = false;

  bool has_containers() const { return compatibility >= 0x0c100000; }
  size_t vector_header_size() const { return has_containers() ? 32 : 24; }
};

/// Bytes of a log, which it does not own. Reading past their end throws.
struct Field {
  std::string_view bytes;
  bool big_endian = false;

  template <std::unsigned_integral T>
  T at(size_t offset) const {
    if (offset + sizeof(T) > bytes.size()) throw_malformed("a field is too short");
    const T value = load<T>(bytes.data() + offset);
    if constexpr (sizeof(T) == 2) return big_endian ? value : __builtin_bswap16(value);
    if constexpr (sizeof(T) == 4) return big_endian ? value : __builtin_bswap32(value);
    return value;
  }
  uint8_t u8(size_t offset) const { return at<uint8_t>(offset); }
  uint16_t u16(size_t offset) const { return at<uint16_t>(offset); }
  uint32_t u32(size_t offset) const { return at<uint32_t>(offset); }
  /// The eight-byte form of an SCN; 0 for "none".
  int64_t scn(size_t offset) const;
  size_t size() const { return bytes.size(); }
};

/// Where a record starts, which Oracle calls its RBA.
struct Address {
  uint32_t sequence = 0;
  uint32_t block = 0;
  uint32_t offset = 0;

  /// As Oracle prints it: `0x000363.00001224.0010`.
  std::string text() const;
};

struct Record {
  /// With its header, and without those of the blocks that it lies in.
  std::string_view bytes;
  int64_t scn = 0;
  uint16_t sub_scn = 0;
  /// Of its write group; see `wall_clock`.
  uint32_t time = 0;
  Address address;

  static constexpr size_t header_size = 24;
  static constexpr size_t group_header_size = 68;
  static constexpr uint8_t has_changes = 0x01;
  static constexpr uint8_t opens_group = 0x04;

  /// Reads the header of a whole record.
  static Record of(Field bytes, Address address, uint32_t time);
};

constexpr uint16_t opcode_of(uint8_t layer, uint8_t code) {
  return static_cast<uint16_t>(layer << 8 | code);
}

namespace opcode {
constexpr uint16_t undo = opcode_of(5, 1);
constexpr uint16_t begin = opcode_of(5, 2);
constexpr uint16_t end = opcode_of(5, 4);
constexpr uint16_t undo_applied = opcode_of(5, 6);
constexpr uint16_t first_undo_applied = opcode_of(5, 11);
constexpr uint16_t session = opcode_of(5, 19);
constexpr uint16_t session_again = opcode_of(5, 20);
constexpr uint16_t ddl = opcode_of(24, 1);
constexpr uint8_t index_layer = 10;
constexpr uint8_t row_layer = 11;
constexpr uint8_t direct_load_layer = 19;
}  // namespace opcode

/// The codes of the row layer, which undo uses too.
enum class RowOperation : uint8_t {
  Insert = 2,
  Delete = 3,
  Lock = 4,
  Update = 5,
  Overwrite = 6,
  Relink = 8,
  InsertMany = 11,
  DeleteMany = 12,
  Supplement = 16,
  LobMarker = 17,
};

struct Vector {
  uint8_t layer = 0;
  uint8_t code = 0;
  Field header;
  std::span<const Field> fields;

  uint16_t opcode() const { return opcode_of(layer, code); }
  /// They count from 1. Throws if there is no such field.
  const Field& field(size_t number) const {
    if (number > fields.size()) throw_malformed("a change vector lacks a field");
    return fields[number - 1];
  }
  /// Empty if there is no such field.
  std::string_view text(size_t number) const {
    return number > fields.size() ? "" : fields[number - 1].bytes;
  }
  /// For a vector that changes undo.
  uint16_t undo_segment() const { return static_cast<uint16_t>((header.u16(2) - 15) / 2); }
  /// The segment that it changes. Tables of a cluster share one, and TRUNCATE gives a table another.
  uint32_t data_object() const { return uint32_t{header.u16(6)} << 16 | header.u16(22); }
  bool is_encrypted() const { return (header.u8(21) & 0x80) != 0; }
};

class VectorReader {
 public:
  /// They view the record, and last until the next call.
  std::span<const Vector> read(const Record& record, const Format& format);

 private:
  std::vector<Vector> vectors_;
  std::vector<Field> fields_;
};

/// What a vector does, in a few words.
std::string name_of_vector(uint8_t layer, uint8_t code);

/// A transaction's id within its container. Among the open ones, segment and slot are unique.
struct Xid {
  uint16_t segment = 0;
  uint16_t slot = 0;
  uint32_t sequence = 0;

  static Xid at(const Field& field, size_t offset) {
    return {field.u16(offset), field.u16(offset + 2), field.u32(offset + 4)};
  }
  /// Of a vector that begins or ends it.
  static Xid of(const Vector& vector) {
    return {vector.undo_segment(), vector.field(1).u16(0), vector.field(1).u32(4)};
  }
  /// As LogMiner shows it: its eight bytes in hexadecimal, in the server's byte order.
  std::string text(bool big_endian) const;
};

/// A log's time as a Timestamp. It is the server's wall clock, whose zone the log does not name.
int64_t wall_clock(uint32_t time);

}  // namespace adit::oracle

#pragma once

#include <string>
#include <vector>

#include "mine/mysql/wire.hpp"

namespace adit::binlog {

/// How the log stores a column, by the servers' own numbers.
enum class Storage : uint8_t {
  Tiny = 1,
  Short = 2,
  Long = 3,
  Float = 4,
  Double = 5,
  OldTimestamp = 7,
  LongLong = 8,
  Medium = 9,
  Date = 10,
  OldTime = 11,
  OldDatetime = 12,
  Year = 13,
  Varchar = 15,
  Bit = 16,
  Timestamp = 17,
  Datetime = 18,
  Time = 19,
  CompressedBlob = 140,
  CompressedVarchar = 141,
  Vector = 242,
  Json = 245,
  Decimal = 246,
  Enum = 247,
  Set = 248,
  Blob = 252,
  Char = 254,
  Geometry = 255,
};

constexpr uint32_t binary_collation = 63;

struct MappedColumn {
  Storage storage = Storage::Long;
  /// A value takes this many bytes, after as many as `prefix` give a size.
  uint32_t size = 0;
  uint8_t prefix = 0;
  /// The most bytes of a CHAR or VARCHAR; the digits of a decimal; the bits of a BIT; a vector's dimensions;
  /// the kind of a geometry.
  uint32_t length = 0;
  /// Decimal places, of a decimal or of seconds.
  uint8_t scale = 0;
  bool nullable = true;

  /// The server writes the rest only with binlog_row_metadata = FULL.
  std::string name;
  bool is_unsigned = false;
  bool key = false;
  uint32_t collation = binary_collation;
  /// Of an ENUM or a SET, in its character set.
  std::vector<std::string> labels;
};

/// The start of a table map, which comes before a statement's rows and says what they are.
struct MapHead {
  /// What the rows call the table. The server may give the number to another table later.
  uint64_t number = 0;
  std::string_view schema;
  std::string_view table;
  /// Whatever follows.
  std::string_view columns;
};

MapHead parse_map_head(std::string_view body);

/// The servers differ in which columns they give a character set.
std::vector<MappedColumn> parse_map_columns(std::string_view columns, bool mariadb);

/// The bytes of a DECIMAL. Throws if there is no such type.
uint32_t decimal_size(uint32_t digits, uint32_t scale);

}  // namespace adit::binlog

#pragma once

#include "mine/mysql/cells.hpp"
#include "mine/mysql/charset.hpp"
#include "mine/mysql/table_map.hpp"

namespace adit::binlog {

/// Finds the character set of a collation. Each lives as long as the decoders that use it.
using CharsetFinder = std::function<Charset&(uint32_t collation)>;

/// The cells of one row, and their bytes where those are not the event's.
struct RowImage {
  std::vector<Cell> cells;
  std::vector<CellRoom> rooms;
};

/// Decodes the rows that follow one table map.
class RowDecoder {
 public:
  /// Columns are matched by name, and `mapped` has all of the table's, with their types. Those that its
  /// screening does not need are passed over unread.
  RowDecoder(const std::vector<MappedColumn>& mapped, const Table& table, const CharsetFinder& charsets);

  size_t mapped_count() const { return slots_.size(); }

  /// Takes one whole image. False if a column must widen to hold its cell.
  bool decode(Cursor& images, RowImage& row) const;

 private:
  struct Slot {
    Storage storage;
    uint8_t prefix;
    uint8_t scale;
    bool is_unsigned;
    uint32_t size;
    uint32_t length;

    bool needed = false;
    bool widened = false;
    Form form = Form::Null;
    /// In the table's columns.
    uint32_t place = 0;
    /// Null for bytes.
    Charset* charset = nullptr;
    std::vector<std::string> labels;
  };

  static Cell cell_of(const Slot& slot, std::string_view bytes, CellRoom& room);
  static Cell string_cell(const Slot& slot, std::string_view bytes, CellRoom& room);
  static Cell label_cell(const Slot& slot, uint64_t value, CellRoom& room);

  std::vector<Slot> slots_;
  size_t width_;
};

}  // namespace adit::binlog

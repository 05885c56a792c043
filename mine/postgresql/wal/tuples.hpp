#pragma once

#include <vector>

#include "mine/postgresql/pgoutput.hpp"
#include "mine/postgresql/wal/records.hpp"
#include "mine/postgresql/wal/values.hpp"

namespace adit::wal {

/// How the rows of a published table are stored.
struct Layout {
  struct Attribute {
    std::shared_ptr<const Storage> storage;
    /// A dropped column is not, nor are most generated ones.
    bool sent = true;
    /// As text, the value in rows that were written before the column was added; unset for NULL.
    std::optional<std::string> missing;
  };

  /// As pgoutput would describe it, with the columns that are sent.
  pgoutput::Relation relation;
  std::vector<Attribute> attributes;
};

/// Takes rows apart. A tuple is as the log has it: five bytes of its header, its bitmap of NULLs, and its
/// values.
class TupleReader {
 public:
  /// The fields view `tuple`, `toast` and this reader, until the next call. A type without a codec comes as
  /// it is stored, and as binary.
  std::span<const pgoutput::Field> read(const Layout& layout, std::string_view tuple, const Toast& toast);

 private:
  struct Room {
    ScalarRoom scalar{};
    std::string expanded;
    std::string decoded;
  };

  /// `stored` is with its header.
  void decode(pgoutput::Field& field, const Storage& storage, std::string_view stored, const Toast& toast,
              Room& room);

  std::vector<pgoutput::Field> fields_;
  std::vector<Room> rooms_;
  bool has_large_room_ = false;
};

/// Takes in a row of a TOAST relation.
void add_chunk(Toast& toast, std::string_view tuple);

}  // namespace adit::wal

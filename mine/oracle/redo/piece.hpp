#pragma once

#include <array>

#include "mine/oracle/redo/record.hpp"

/// Oracle changes a row piece by piece, and logs each as a pair: an undo vector with the old values, and a
/// row vector with the new. A pair is kept as an *entry* until its transaction ends. Entries never outlive
/// the process, and need no dictionary.
namespace adit::oracle {

struct RowId {
  uint32_t data_object = 0;
  uint32_t block = 0;
  uint16_t slot = 0;

  /// As SQL shows it.
  std::string text() const;
};

/// The SQL statement that a piece belongs to, in the log's own numbers.
enum class Statement : uint8_t { None = 0, Update = 1, Insert = 2, Delete = 4 };

/// An entry is this, then values or a refusal's words, then `size` again, so that a stack can be popped.
struct EntryHead {
  /// How well `row` names the row, which only one piece of several may do exactly.
  enum class Naming : uint8_t { OwnPiece, Supplement, InsertedHead };

  int64_t scn = 0;
  uint32_t size = 0;
  /// The table or partition.
  uint32_t object = 0;
  uint32_t time = 0;
  Address address;
  RowId row;

  /// What a rollback of it repeats: the start of the undo's header, and its operation, block and slot.
  std::array<char, 20> undo_mark{};
  uint32_t undo_block = 0;
  uint16_t undo_slot = 0;
  RowOperation undo_operation{};
  /// The undo was split over blocks, each with a header of its own.
  bool split = false;

  /// The change is not understood, and the body says what it is.
  bool refused = false;
  Statement statement = Statement::None;
  /// Of the pieces of one row's change.
  bool first = false;
  bool last = false;
  Naming naming = Naming::OwnPiece;

  static EntryHead at(const char* entry) {
    EntryHead head;
    std::memcpy(&head, entry, sizeof head);
    return head;
  }
  std::string_view body(const char* entry) const {
    return {entry + sizeof(EntryHead), size - sizeof(EntryHead) - sizeof size};
  }
};

/// Comes before the bytes of each value in an entry. NULL has none.
struct ValueHead {
  /// `RowEnd` is no value: it closes each row of an array operation, and has its slot for a column.
  enum Image : uint8_t { Old, New, Supplemental, RowEnd };
  /// The value is cut between pieces, in the log's own flags.
  static constexpr uint8_t has_more = 0x01;
  static constexpr uint8_t continues = 0x02;

  /// The segment column, from 1.
  uint16_t column = 0;
  uint16_t size = 0;
  Image image = Old;
  uint8_t cut = 0;
};

/// The header of an undo record: field 2 of an undo vector, and field 1 of one that reports a rollback.
struct UndoHeader {
  Field field;

  uint32_t object() const { return field.u32(0); }
  uint32_t data_object() const { return field.u32(4); }
  uint8_t layer() const { return field.u8(16); }
  uint8_t slot() const { return field.u8(18); }
  /// An undo record that is split is logged from its tail to its head.
  bool is_head() const { return (field.u16(20) & 0x0001) != 0; }
  bool awaits_head() const { return (field.u16(20) & 0x0102) != 0; }
  bool is_cut() const { return (field.u16(20) & 0x0004) != 0; }
};

/// Makes entries, each of which lasts until the next call.
class EntryWriter {
 public:
  /// `undo` is the fields of a whole undo record; `redo` is null if no row vector came with it. What is not
  /// understood becomes a refusal, which may yet be rolled back.
  std::string_view piece(const Record& record, const Format& format, std::span<const Field> undo,
                         const Vector* redo);
  /// One that no rollback takes back.
  std::string_view refusal(const Record& record, uint32_t object, std::string_view what);

 private:
  class Fields;
  struct Side;

  void begin(const Record& record, uint32_t object);
  std::string_view finish();
  void read_pair(const Format& format, std::span<const Field> undo, const Vector* redo);
  void put_side(const Side& side, uint16_t start, ValueHead::Image image);
  void put_listed(const Side& side, uint16_t start, ValueHead::Image image);
  void put_rows(const Side& side, const Format& format, ValueHead::Image image);
  void put_supplement(const Field& header, Fields& rest);
  void put(ValueHead::Image image, int column, std::string_view bytes, int cut = 0);
  char* extend(size_t size);

  EntryHead head_;
  /// Only grows; the first `size_` bytes are in use.
  std::string buffer_;
  size_t size_ = 0;
};

/// Whether a rollback takes back that entry. `row` is the vector that came with it, if any.
bool cancels(const UndoHeader& applied, const Vector* row, const EntryHead& entry);

/// Joins the parts of an undo record that was split over blocks.
class SplitUndo {
 public:
  bool empty() const { return parts_.empty(); }
  void clear() { parts_.clear(); }
  /// In the order of the log, the head last.
  void add(const Vector& undo);
  /// They view this object.
  std::vector<Field> join(bool big_endian);

 private:
  struct Part {
    std::vector<std::string> fields;
    bool cut = false;
  };

  std::vector<Part> parts_;
  std::vector<std::string> joined_;
};

}  // namespace adit::oracle

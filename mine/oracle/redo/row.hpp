#pragma once

#include <deque>

#include "mine/oracle/redo/piece.hpp"

namespace adit::oracle {

/// A column as Oracle stores it.
struct Stored {
  enum class State : uint8_t {
    /// The log does not mention it. An insert or delete leaves out the NULLs at a row's end.
    Absent,
    /// Only some of the pieces that it is cut into are in the log.
    Partial,
    /// NULL, if it has no bytes.
    Known,
  };

  std::string_view bytes;
  State state = State::Absent;
};

/// One row's change, or the refusal of one.
struct RowChange {
  /// Of its first piece, but with the row's id.
  EntryHead head;
  /// What was not understood, if `head.refused`.
  std::string_view refusal;
  /// By segment column, less one. They end at the last column that the log mentions.
  std::span<const Stored> old_row;
  std::span<const Stored> new_row;
};

/// Puts the entries of a committed transaction together into changes of whole rows.
class RowReader {
 public:
  /// One row's pieces are held in memory together.
  static constexpr size_t most_row_bytes = size_t{64} << 20;

  void clear();
  /// Takes the next whole entries, once `next` has returned null. It leaves `entries` with any content.
  void feed(std::string& entries);
  /// Says that no more will be fed.
  void finish() { finished_ = true; }
  /// Null if more has to be fed, or nothing is left. A change lasts until the next call.
  const RowChange* next();

 private:
  struct Fragment {
    ValueHead head;
    std::string_view bytes;
  };

  void begin_row(const EntryHead& head);
  /// Returns what follows the row, which only an array operation has.
  std::string_view take_values(std::string_view body);
  void join_fragments();
  const RowChange* whole_row();
  const RowChange* refuse(const EntryHead& head, std::string_view what);

  std::string entries_;
  size_t at_ = 0;
  bool finished_ = false;
  /// The rows that an array operation has left.
  std::string_view more_rows_;

  /// Old, new and supplemental values. All beyond `width_` are absent.
  std::vector<Stored> images_[3];
  size_t width_ = 0;
  std::vector<Fragment> fragments_;
  std::deque<std::string> joined_;
  RowChange change_;
};

}  // namespace adit::oracle

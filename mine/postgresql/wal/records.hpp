#pragma once

#include "mine/postgresql/wal/format.hpp"

namespace adit::wal {

/// The part of the server that wrote a record.
enum class Manager : uint8_t { Log = 0, Transaction = 1, Standby = 8, Heap2 = 9, Heap = 10, Message = 21 };

/// A relation's file within a database: its tablespace, then its number.
using FileId = uint64_t;

constexpr FileId file_id(Oid tablespace, Oid number) {
  return FileId{tablespace} << 32 | number;
}

struct Record {
  int64_t lsn = 0;
  int64_t end = 0;
  Xid xid = 0;
  /// Set in the first record of a subtransaction.
  Xid top_xid = 0;
  uint16_t origin = 0;
  Manager manager = Manager::Log;
  /// The manager's own four bits, in their place.
  uint8_t info = 0;
  /// Of block 0; 0 if it has none.
  Oid database = 0;
  FileId file = 0;
  std::string_view block_data;
  std::string_view main_data;
};

/// Cuts the log's bytes into records, and checks each page's address, and each record's checksum and link
/// to the one before.
class Framer {
 public:
  /// A record begins at `start`.
  Framer(const Format& format, int64_t start) : format_(format), at_(start), passed_(start) {}

  /// Gives it the bytes from `wanted()` on, in place of any that it has left.
  void feed(std::string_view bytes) { rest_ = bytes; }
  int64_t wanted() const { return at_; }
  /// Null when it needs more bytes. The record lives until the next call, and while the bytes do.
  const Record* next();
  /// The end of the last record.
  int64_t passed() const { return passed_; }

 private:
  std::string_view take(size_t most);
  bool pass_page_header();
  const Record* finish(std::string_view bytes);

  Format format_;
  std::string_view rest_;
  int64_t at_;
  int64_t passed_;
  /// Where the present record begins, and the one before it; 0 for unknown.
  int64_t begin_ = 0;
  int64_t previous_ = 0;
  /// A record or a page header that has come in pieces.
  std::string pieces_;
  std::string page_header_;
  bool pieces_used_ = false;
  Record record_;
};

}  // namespace adit::wal

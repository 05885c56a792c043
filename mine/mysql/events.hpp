#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mine/mysql/wire.hpp"

struct ZSTD_DCtx_s;

namespace adit::binlog {

/// What an event means to Adit, whichever server wrote it and however it was compressed.
enum class Sort : uint8_t {
  /// It has no bearing on any table.
  Other,
  /// The first of a file.
  Format,
  MariadbGtid,
  MysqlGtid,
  Query,
  TableMap,
  Insert,
  Update,
  Delete,
  /// An update with changes to JSON values in place of the values.
  PartialUpdate,
  Commit,
  XaPrepare,
  /// The server says that changes are missing here.
  Incident,
};

constexpr bool has_rows(Sort sort) {
  return sort >= Sort::Insert && sort <= Sort::PartialUpdate;
}

struct Event {
  Sort sort = Sort::Other;
  /// As in the log.
  uint8_t type = 0;
  /// Seconds since 1970.
  uint32_t time = 0;
  /// The server_id of the server on which it was first written.
  uint32_t server = 0;
  /// The events within a compressed transaction all have its positions.
  int64_t start = 0;
  int64_t end = 0;
  /// Without header and checksum.
  std::string_view body;
};

/// Turns what a server sends to a replica into events, with checksums verified and positions worked out.
class Framer {
 public:
  /// The server has been asked for its log from there.
  explicit Framer(int64_t from) : position_(from) {}

  /// `bytes` must last until `next` has returned nothing.
  void feed(std::string_view bytes);
  /// The event lives until the next call.
  std::optional<Event> next();

 private:
  struct FreeContext {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  void rotate(std::string_view bytes);
  void open_payload(std::string_view body);
  /// False if the payload ends before `inner_` has that size.
  bool inflate_to(size_t size);

  int64_t position_;
  bool checksums_ = false;
  std::optional<Event> ready_;

  Event outer_;
  bool in_payload_ = false;
  std::string_view payload_;
  bool payload_compressed_ = false;
  std::unique_ptr<ZSTD_DCtx_s, FreeContext> context_;
  std::string inner_;
};

/// The number that ends the name of a log file.
int64_t file_number(std::string_view name);

struct Query {
  uint32_t session = 0;
  /// The session's default one.
  std::string_view schema;
  uint64_t sql_mode = 0;
  /// A collation of the character set of `text`; 0 if the event names none.
  uint32_t collation = 0;
  std::string_view text;
};

/// Both view the event, or `scratch` if that was compressed.
Query parse_query(const Event& event, std::string& scratch);

struct Rows {
  uint64_t table = 0;
  uint64_t columns = 0;
  /// Whether each image has every column.
  bool whole = true;
  std::string_view images;
};

Rows parse_rows(const Event& event, std::string& scratch);

/// Replaces `out` with what zlib expands `bytes` to. They begin with MariaDB's header, which gives the size.
void inflate_sized(std::string_view bytes, std::string& out);

}  // namespace adit::binlog

#include "mine/mysql/events.hpp"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace adit::binlog {
namespace {

constexpr size_t event_header_size = 19;
constexpr size_t event_checksum_size = 4;
constexpr uint8_t rotate_event = 4;
constexpr uint8_t format_event = 15;
constexpr uint8_t load_query_event = 18;
constexpr uint8_t payload_event = 40;
constexpr uint8_t compressed_query_event = 165;
constexpr uint16_t artificial_flag = 0x20;
constexpr uint16_t ignorable_flag = 0x80;

bool is_heartbeat(uint8_t type) {
  return type == 27 || type == 41;
}

Sort sort_of(uint8_t type, uint16_t flags) {
  // clang-format off
  switch (type) {
    case 2: case load_query_event: case compressed_query_event: return Sort::Query;
    case format_event: return Sort::Format;
    case 16: return Sort::Commit;
    case 19: return Sort::TableMap;
    case 23: case 30: case 166: case 169: return Sort::Insert;
    case 24: case 31: case 167: case 170: return Sort::Update;
    case 25: case 32: case 168: case 171: return Sort::Delete;
    case 26: return Sort::Incident;
    case 33: case 34: case 42: return Sort::MysqlGtid;
    case 38: return Sort::XaPrepare;
    case 39: return Sort::PartialUpdate;
    case 162: return Sort::MariadbGtid;
    // The server's stop and rotation, the variables and files of statements, their texts, and lists of GTIDs.
    case 3: case rotate_event: case 5: case 9: case 11: case 13: case 14: case 17: case 28: case 29: case 35:
    case 36: case 37: case payload_event: case 160: case 161: case 163: case 164: return Sort::Other;
    default: break;
  }
  // clang-format on
  if ((flags & ignorable_flag) != 0) return Sort::Other;
  throw_malformed(fmt::format("the binary log has an event of type {}, which Adit does not know", type));
}

struct EventHeader {
  explicit EventHeader(std::string_view bytes) {
    Cursor cursor(bytes);
    time = little<4>(cursor);
    type = cursor.get<uint8_t>();
    server = little<4>(cursor);
    size = little<4>(cursor);
    end = little<4>(cursor);
    flags = little<2, uint16_t>(cursor);
    require_sound(size >= event_header_size, "an event is shorter than its header");
  }

  uint32_t time;
  uint8_t type;
  uint32_t server;
  uint32_t size;
  uint32_t end;
  uint16_t flags;
};

bool ends_in_its_checksum(std::string_view bytes) {
  if (bytes.size() < event_header_size + event_checksum_size) return false;
  const size_t size = bytes.size() - event_checksum_size;
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size) == little_endian(bytes.substr(size));
}

/// Both servers write the variables that Adit needs before any whose size it does not know.
void read_status(Cursor status, Query& query) {
  while (!status.done()) {
    switch (status.get<uint8_t>()) {
      case 0:
      case 3: status.take(4); break;
      case 1: query.sql_mode = little<8>(status); break;
      case 6: status.take(status.get<uint8_t>()); break;
      case 4: query.collation = little<2>(status); return;
      default: return;
    }
  }
}

}  // namespace

void Framer::FreeContext::operator()(ZSTD_DCtx_s* context) const {
  ZSTD_freeDCtx(context);
}

void Framer::feed(std::string_view bytes) {
  const EventHeader header(bytes);
  require_sound(header.size == bytes.size(), "an event has another size than its header says");
  if (is_heartbeat(header.type)) return;
  if (header.type == rotate_event) return rotate(bytes);
  if (header.type == format_event) {
    // It always has room for a checksum, after the byte that says whether events have one.
    require_sound(bytes.size() > event_header_size + event_checksum_size, "a format event ends early");
    checksums_ = bytes[bytes.size() - event_checksum_size - 1] == 1;
  } else if (checksums_) {
    if (!ends_in_its_checksum(bytes))
      throw_malformed(fmt::format("the event after SCN {} of the binary log fails its checksum", position_));
    bytes.remove_suffix(event_checksum_size);
  }
  Event event{
      sort_of(header.type, header.flags), header.type, header.time, header.server, position_, position_,
      bytes.substr(event_header_size)};
  if (header.end != 0 && (header.flags & artificial_flag) == 0) {
    // The header has only 32 bits of the offset, and a large transaction takes a file beyond those.
    const int64_t offset = position_ % file_span;
    const uint32_t step = header.end - static_cast<uint32_t>(offset);
    if (event.sort != Sort::Format || offset == first_offset) {
      if (offset + step >= file_span)
        throw Error(Fault::Limit, "a file of the binary log is larger than 100 GB", "run RELOAD ALL");
      event.end = position_ += step;
      event.start = std::max(event.start, event.end - header.size);
    }
  }
  // From 11.4, MariaDB gives no offsets within a transaction. The one at its end puts this count right.
  if (header.end == 0 && event.sort >= Sort::Query && event.sort <= Sort::PartialUpdate)
    event.end = position_ += header.size;
  ready_ = event;
  if (header.type == payload_event) open_payload(event.body);
}

void Framer::rotate(std::string_view bytes) {
  // The one that the server makes up before a file's format event need not follow that file's setting.
  if (ends_in_its_checksum(bytes)) bytes.remove_suffix(event_checksum_size);
  Cursor cursor(bytes.substr(event_header_size));
  cursor.take(8);
  const int64_t file = file_number(cursor.rest());
  if (file == position_ / file_span) return;
  if (file != position_ / file_span + 1) {
    throw gap(fmt::format("the binary log goes from file {} to file {}, so it was reset or has lost files",
                          position_ / file_span, file));
  }
  position_ = position_of(file, first_offset);
}

void Framer::open_payload(std::string_view body) {
  Cursor cursor(body);
  uint64_t method = 0;
  for (uint64_t field = packed(cursor); field != 0; field = packed(cursor)) {
    Cursor value(cursor.take(packed(cursor)));
    if (field == 2) method = packed(value);
  }
  require_sound(method == 0 || method == 255, "a transaction is compressed in a way that Adit does not know");
  payload_compressed_ = method == 0;
  payload_ = cursor.rest();
  outer_ = *std::exchange(ready_, std::nullopt);
  in_payload_ = true;
  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc();
  ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
}

bool Framer::inflate_to(size_t size) {
  while (inner_.size() < size) {
    // In steps, so that a size that lies takes no memory.
    const size_t had = inner_.size();
    const size_t step = std::min(size - had, std::max<size_t>(had, 1 << 16));
    if (!payload_compressed_) {
      if (step > payload_.size()) return false;
      inner_ += payload_.substr(0, step);
      payload_.remove_prefix(step);
      continue;
    }
    inner_.resize(had + step);
    ZSTD_inBuffer in{payload_.data(), payload_.size(), 0};
    ZSTD_outBuffer out{inner_.data(), inner_.size(), had};
    require_sound(ZSTD_isError(ZSTD_decompressStream(context_.get(), &out, &in)) == 0,
                  "a compressed transaction is damaged");
    inner_.resize(out.pos);
    payload_.remove_prefix(in.pos);
    if (out.pos == had && in.pos == 0) return false;
  }
  return true;
}

std::optional<Event> Framer::next() {
  if (!in_payload_) return std::exchange(ready_, std::nullopt);
  inner_.clear();
  if (!inflate_to(event_header_size)) {
    require_sound(inner_.empty() && payload_.empty(), "a compressed transaction ends early");
    in_payload_ = false;
    return std::nullopt;
  }
  const EventHeader header(inner_);
  require_sound(header.size <= most_event_bytes && inflate_to(header.size),
                "a compressed transaction ends early");
  return Event{sort_of(header.type, header.flags),
               header.type,
               header.time,
               header.server,
               outer_.start,
               outer_.end,
               std::string_view(inner_).substr(event_header_size)};
}

int64_t file_number(std::string_view name) {
  const int64_t number = to_integer(name.substr(name.rfind('.') + 1)).value_or(-1);
  if (number < 0) throw_malformed("the name of a binary log does not end in a number");
  if (number < INT64_MAX / file_span) return number;
  throw Error(Fault::Limit,
              fmt::format("the binary log's files are numbered above {}", INT64_MAX / file_span - 1),
              "reset the binary log, and run RELOAD ALL");
}

Query parse_query(const Event& event, std::string& scratch) {
  Cursor cursor(event.body);
  Query query;
  query.session = little<4>(cursor);
  cursor.take(4);
  const size_t schema_size = cursor.get<uint8_t>();
  cursor.take(2);
  const size_t status_size = little<2>(cursor);
  if (event.type == load_query_event) cursor.take(13);
  read_status(Cursor(cursor.take(status_size)), query);
  query.schema = cursor.take(schema_size);
  cursor.take(1);
  query.text = cursor.rest();
  if (event.type != compressed_query_event) return query;
  inflate_sized(query.text, scratch);
  query.text = scratch;
  return query;
}

Rows parse_rows(const Event& event, std::string& scratch) {
  Cursor cursor(event.body);
  Rows rows;
  rows.table = little<6>(cursor);
  cursor.take(2);
  // The second version has extra data, whose size counts its own two bytes.
  if (event.type >= 169 || (event.type >= 30 && event.type <= 39)) cursor.take(little<2>(cursor) - 2);
  rows.columns = packed(cursor);
  require_sound(rows.columns > 0 && rows.columns <= UINT16_MAX, "a row event has no columns, or too many");
  rows.whole = event.sort != Sort::PartialUpdate;
  for (int image = event.sort == Sort::Insert || event.sort == Sort::Delete ? 1 : 2; image > 0; --image) {
    const std::string_view sent = cursor.take((rows.columns + 7) / 8);
    for (size_t index = 0; index < rows.columns; ++index) rows.whole = rows.whole && bit_of(sent, index);
  }
  rows.images = cursor.rest();
  if (event.type < 166) return rows;
  inflate_sized(rows.images, scratch);
  rows.images = scratch;
  return rows;
}

void inflate_sized(std::string_view bytes, std::string& out) {
  Cursor cursor(bytes);
  const auto header = cursor.get<uint8_t>();
  const uint64_t size = big_endian(cursor.take(header & 7));
  // Deflate shrinks nothing more than 1,032 times.
  require_sound((header & 0xf0) == 0x80 && size <= most_event_bytes && size <= cursor.rest().size() * 1032,
                "compressed data has a damaged header");
  out.resize(size);
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(cursor.rest().data()));
  stream.avail_in = static_cast<uInt>(cursor.rest().size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(size);
  if (inflateInit2(&stream, (header & 8) != 0 ? -MAX_WBITS : MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const int outcome = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  require_sound(outcome == Z_STREAM_END && stream.avail_out == 0, "compressed data is damaged");
}

}  // namespace adit::binlog

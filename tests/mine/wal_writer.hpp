#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tests/mine/wal_stored.hpp"

/// Writes PostgreSQL's physical log.
namespace adit::test::physical {

// Records.

struct Block {
  Oid file = 0;
  std::string data;
  /// Of the whole page, if any. Flag 1 is for a hole, and 4, 8 and 16 for the kinds of compression.
  std::string image;
  uint8_t image_flags = 0;
  Oid database = own_database;
};

/// A record that has no place yet.
struct Draft {
  Manager manager = Manager::Log;
  uint8_t info = 0;
  Xid xid = 0;
  std::string main;
  std::vector<Block> blocks;
  Xid top_xid = 0;
  uint16_t origin = 0;

  /// All that follows the record's header.
  std::string body() const {
    std::string headers;
    std::string parts;
    for (size_t id = 0; id < blocks.size(); ++id) {
      const auto& [file, data, image, image_flags, database] = blocks[id];
      const bool same_file = id > 0 && file == blocks[id - 1].file;
      headers +=
          packed(u8(id), u8((image.empty() ? 0 : 0x10) | (data.empty() ? 0 : 0x20) | (same_file ? 0x80 : 0)),
                 u16(data.size()));
      if (!image.empty()) headers += packed(u16(image.size()), u16(40), image_flags);
      if (!image.empty() && image_flags % 2 == 1 && image_flags >= 4) headers += packed(u16(1000));
      headers.append(same_file ? "" : packed(tablespace, database, file)).append(packed(u32(9)));
      parts.append(image).append(data);
    }
    if (origin != 0) headers += packed(u8(253), origin);
    if (top_xid != 0) headers += packed(u8(252), top_xid);
    if (!main.empty())
      headers += main.size() < 256 ? packed(u8(255), u8(main.size())) : packed(u8(254), u32(main.size()));
    return headers + parts + main;
  }

  /// As the framer would give it. It views this draft.
  wal::Record record() const {
    wal::Record record{.xid = xid,
                       .top_xid = top_xid,
                       .origin = origin,
                       .manager = manager,
                       .info = u8(info & 0xf0),
                       .main_data = main};
    if (blocks.empty()) return record;
    record.database = blocks[0].database;
    record.file = wal::file_id(tablespace, blocks[0].file);
    record.block_data = blocks[0].data;
    return record;
  }
};

/// As the first record of a subtransaction.
inline Draft under(Xid top_xid, Draft draft) {
  draft.top_xid = top_xid;
  return draft;
}

// By default, the flags of these say that the record has its rows in full.

inline Draft heap_insert(Xid xid, const std::string& row, Oid file = items, uint8_t flags = 8) {
  return {Manager::Heap, 0, xid, packed(u16(1), flags), {{file, row}}};
}

inline Draft heap_update(Xid xid, const std::string& old_row, const std::string& row, uint8_t flags = 20) {
  return {
      Manager::Heap, 0x20, xid, packed(xid, u16(1), u8(0), flags, Xid{0}, u16(2)) + old_row, {{items, row}}};
}

inline Draft heap_delete(Xid xid, const std::string& old_row, Oid file = items, uint8_t flags = 2) {
  return {Manager::Heap, 0x10, xid, packed(xid, u16(1), u8(0), flags) + old_row, {{file}}};
}

/// With flag 2, no more of its statement follows.
inline Draft multi_insert(Xid xid, const std::vector<std::string>& rows, uint8_t flags = 10) {
  std::string data;
  for (const std::string& row : rows) pad(data, 2).append(packed(u16(row.size() - 5))).append(row);
  return {Manager::Heap2,
          0x50,
          xid,
          packed(flags, u8(0), u16(rows.size())) + std::string(2 * rows.size(), '\1'),
          {{items, data}}};
}

inline Draft speculative_insert(Xid xid, const std::string& row) {
  return heap_insert(xid, row, items, 12);
}

inline Draft speculation_end(Xid xid, bool confirmed) {
  return confirmed ? Draft{Manager::Heap, 0x50, xid, packed(u16(1)), {{items}}}
                   : heap_delete(xid, "", items, 8);
}

inline Draft logical_message(Xid xid, const std::string& prefix, const std::string& content,
                             bool transactional = true, Oid database = own_database) {
  return {
      Manager::Message, 0, xid,
      packed(database, transactional, u8(0), u16(0), uint64_t{prefix.size() + 1}, uint64_t{content.size()}) +
          prefix + '\0' + content};
}

/// The first of `xids` is the oldest, and the others count as subtransactions.
inline Draft running_transactions(const std::vector<Xid>& xids, Xid next, bool overflowed = false) {
  const size_t tops = xids.empty() ? 0 : 1;
  std::string main = packed(u32(tops), u32(xids.size() - tops), overflowed, u8(0), u16(0), next,
                            xids.empty() ? next : xids[0], next - 1);
  for (const Xid xid : xids) main += packed(xid);
  return {Manager::Standby, 0x10, 0, main};
}

/// What the end of a transaction has besides its outcome.
struct Extras {
  size_t dropped_files = 0;
  size_t dropped_statistics = 0;
  /// The name of a prepared transaction.
  std::string name;
  int version = 15;
};

inline Draft ending(const wal::Outcome& outcome, const Extras& extras = {}) {
  const bool prepared = !extras.name.empty();
  uint32_t parts = 0;
  std::string bytes;
  const auto add = [&](bool present, uint32_t flag, const std::string& part) {
    parts |= present ? flag : 0;
    if (present) bytes += part;
  };
  const auto add_list = [&](uint32_t flag, size_t count, const std::string& list) {
    add(count > 0, flag, packed(u32(count)) + list);
  };
  std::string children;
  for (const Xid xid : outcome.subtransactions) children += packed(xid);
  std::string invalidations;
  for (const auto& [cache, database, relation] : outcome.invalidations)
    invalidations += packed(cache, u8(0), u16(0), database, relation, u32(0));
  add(outcome.database != 0, 1, packed(outcome.database, tablespace));
  add_list(2, outcome.subtransactions.size(), children);
  add_list(4, extras.dropped_files, std::string(extras.dropped_files * 12, 'f'));
  add_list(256, extras.dropped_statistics,
           std::string(extras.dropped_statistics * (extras.version < 18 ? 12 : 16), 's'));
  add_list(8, outcome.invalidations.size(), invalidations);
  add(prepared, 16 | 128, packed(outcome.xid) + extras.name + '\0');
  add(outcome.origin != 0, 32, packed(outcome.origin_lsn, outcome.time));
  const int operation = outcome.committed ? (prepared ? 0x30 : 0) : (prepared ? 0x40 : 0x20);
  return {.manager = Manager::Transaction,
          .info = u8(operation | (parts != 0 ? 0x80 : 0)),
          .xid = prepared ? 0 : outcome.xid,
          .main = packed(outcome.origin != 0 ? -1 : outcome.time) + (parts != 0 ? packed(parts) : "") + bytes,
          .origin = outcome.origin};
}

inline Draft commit(Xid xid, const std::vector<Xid>& children = {}) {
  return ending({.committed = true, .xid = xid, .database = own_database, .subtransactions = children});
}

inline Draft rollback(Xid xid, const std::vector<Xid>& children = {}) {
  return ending({.xid = xid, .subtransactions = children});
}

// The log.

inline uint32_t castagnoli(std::string_view bytes) {
  static constexpr std::array<uint32_t, 256> table = [] {
    std::array<uint32_t, 256> sums{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t& sum = sums[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1) * 0x82f63b78;
    }
    return sums;
  }();
  uint32_t sum = ~0U;
  for (const char byte : bytes) sum = sum >> 8 ^ table[(sum ^ byte) & 0xff];
  return ~sum;
}

/// Pages and segments are small, so that a few records cross many.
inline wal::Format small_format(int version = 15) {
  wal::Format format = wal::format_of(version * 10'000).value();
  format.page_size = 128;
  format.segment_size = 512;
  return format;
}

constexpr int64_t log_start = 1024;

struct Place {
  int64_t lsn = 0;
  int64_t end = 0;
};

class LogWriter {
 public:
  explicit LogWriter(const wal::Format& format = small_format(), int64_t start = log_start)
      : format_(format), start_(start) {}

  const std::string& bytes() const { return bytes_; }

  Place add(const Draft& draft) { return add(draft, draft.body()); }

  /// With any bytes in place of the draft's parts.
  Place add(const Draft& draft, std::string_view body) {
    std::string record =
        packed(u32(24 + body.size()), draft.xid, previous_, draft.info, draft.manager, u16(0));
    record.append(packed(castagnoli(std::string(body) + record))).append(body);
    if (at() % format_.page_size == 0) begin_page(0);
    previous_ = at();
    for (std::string_view rest = record; !rest.empty();) {
      if (at() % format_.page_size == 0) begin_page(rest.size());
      const std::string_view piece = rest.substr(0, format_.page_size - at() % format_.page_size);
      bytes_ += piece;
      rest.remove_prefix(piece.size());
    }
    const bool switches = draft.manager == Manager::Log && (draft.info & 0xf0) == 0x40;
    const int64_t alignment = switches ? format_.segment_size : 8;
    bytes_.append((alignment - at() % alignment) % alignment, '\0');
    return {previous_, at()};
  }

  /// Writes a record up to the end of its `pages`-th page, as a crash leaves it. The next goes on from there.
  void add_torn(int64_t pages) {
    const int64_t previous = previous_;
    const Place place = add({.main = std::string((pages + 1) * format_.page_size, 't')});
    bytes_.resize((place.lsn / format_.page_size + pages) * format_.page_size - start_);
    previous_ = previous;
    overwrites_ = true;
  }

 private:
  int64_t at() const { return start_ + std::ssize(bytes_); }

  void begin_page(size_t continued) {
    const bool first = at() % format_.segment_size == 0;
    const int flags = (continued > 0 ? 1 : 0) | (first ? 2 : 0) | (std::exchange(overwrites_, false) ? 8 : 0);
    bytes_ += packed(format_.page_magic, u16(flags), u32(1), at(), u32(continued), u32(0));
    if (first) bytes_ += packed(uint64_t{77}, u32(format_.segment_size), u32(format_.page_size));
  }

  wal::Format format_;
  int64_t start_;
  int64_t previous_ = 0;
  bool overwrites_ = false;
  std::string bytes_;
};

}  // namespace adit::test::physical

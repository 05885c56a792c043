#pragma once

#include <string>
#include <vector>

#include "mine/mysql/groups.hpp"
#include "mine/mysql/shapes.hpp"

/// Events of a binary log, for tests and as the fuzzer's seeds; and the whole pure decoder in one call.
namespace adit::test {

inline std::string little_bytes(uint64_t value, size_t size) {
  std::string bytes;
  for (; size > 0; --size, value >>= 8) bytes += static_cast<char>(value);
  return bytes;
}

inline std::string big_bytes(uint64_t value, size_t size) {
  const std::string bytes = little_bytes(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

/// Without a checksum. `end` is the offset after it.
inline std::string binlog_event(uint8_t type, const std::string& body, uint32_t end = 0) {
  return little_bytes(1'700'000'000, 4) + little_bytes(type, 1) + little_bytes(1, 4) +
         little_bytes(19 + body.size(), 4) + little_bytes(end, 4) + little_bytes(0, 2) + body;
}

inline std::string binlog_query(const std::string& text) {
  return binlog_event(2, little_bytes(7, 8) + little_bytes(1, 5) + std::string("s\0", 2) + text);
}

/// MariaDB's.
inline std::string binlog_begin() {
  return binlog_event(162, little_bytes(5, 8) + std::string(11, '\0'));
}

/// Of a table with one column, `c`, of that storage and metadata. Its character set is 1.
inline std::string binlog_map(uint8_t storage, const std::string& metadata) {
  using namespace std::string_literals;
  return binlog_event(19, little_bytes(9, 8) + "\1s\0\1t\0\1"s + little_bytes(storage, 1) +
                              little_bytes(metadata.size(), 1) + metadata +
                              "\1\2\1\1\4\2\1c\5\3\1\1x\6\3\1\1x"s);
}

inline std::string binlog_insert(const std::string& value) {
  return binlog_event(23, little_bytes(9, 8) + std::string("\1\1\0", 3) + value);
}

/// Each is a stream of whole events.
inline std::vector<std::string> binlog_samples() {
  using namespace std::string_literals;
  const auto row = [](uint8_t storage, const std::string& metadata, const std::string& value) {
    return binlog_begin() + binlog_map(storage, metadata) + binlog_insert(value) + binlog_event(16, "");
  };
  const auto statement = [](const std::string& text) {
    return binlog_begin() + binlog_query(text) + binlog_query("COMMIT");
  };
  const std::string object = "\0\1\0\x15\0\x0b\0\1\0\x0f\x0c\0k\xf6\4\2\1\x81\5\0\0\0"s;
  return {row(3, "", "\xfb\xff\xff\xff"),
          row(246, "\5\2", "\x80\1\x32"),
          row(19, "\3", "\x7f\xef\x7c\xec\x78"),
          row(18, "\0"s, "\x99\xa5\x44\x31\5"),
          row(15, "\x10\0"s, "\3a\xe9z"),
          row(254, "\xf7\1", "\1"),
          row(254, "\xf8\1", "\1"),
          row(140, "\1", "\5\x89\1\x4b\4\0"s),
          row(245, "\1", little_bytes(object.size(), 1) + object),
          binlog_event(40, "\2\3\xfc\xff\0\0"s + row(1, "", "\1")),
          statement("CREATE TABLE s.t (a int unsigned PRIMARY KEY, `b``` enum('x','y') DEFAULT 'x', KEY (a)) "
                    "/*!50100 ENGINE=InnoDB */"),
          statement("ALTER TABLE t ADD d decimal(5,2) NOT NULL DEFAULT -1.5, CHANGE c e bit(3) DEFAULT b'1', "
                    "DROP f, RENAME TO u"),
          statement("ALTER TABLE t ADD (d datetime(3) DEFAULT '2020-01-02 03:04:05', b binary(2) DEFAULT "
                    "0x01), MODIFY c text"),
          statement("RENAME TABLE a TO b, c.d TO a"),
          statement("SET STATEMENT x=1 FOR UPDATE t, (SELECT 1) u SET a = f(2) -- note\n")};
}

/// Decodes a stream of events as mine would, and returns each row's first value as text. Its one character
/// set has characters of one and two bytes.
inline std::vector<std::string> decode_binlog(std::string_view stream, bool mariadb = true) {
  using namespace binlog;
  static Charset charset("learnt", 2, [](std::string_view prefix) {
    std::vector<std::string> characters(256, prefix.empty() ? "" : "é");
    for (int byte = 0; byte < 128 && prefix.empty(); ++byte)
      characters[byte] = std::string(1, static_cast<char>(byte));
    return characters;
  });
  const CharsetFinder charsets = [](uint32_t) -> Charset& { return charset; };
  std::vector<std::string> values;
  Framer framer(position_of(1, first_offset));
  Grouper grouper(200);
  Table table = new_table({"s", "t"}, {{.name = "c", .type = parse_type("varchar(3)")}});
  std::optional<RowDecoder> decoder;
  RowImage row;
  std::string scratch;
  for (Cursor rest(stream); !rest.done();) {
    framer.feed(rest.take(little_endian(Cursor(rest).take(13).substr(9))));
    while (const std::optional<Event> event = framer.next()) {
      if (grouper.take(*event) != Grouper::Step::Counts) continue;
      if (event->sort == Sort::Query) {
        const Query query = parse_query(*event, scratch);
        const Statement statement =
            parse_statement(charset.statement(query.text), {"s", query.sql_mode, mariadb});
        table = altered(table, statement.edits, true).table;
      } else if (event->sort == Sort::TableMap) {
        const std::vector<MappedColumn> mapped =
            parse_map_columns(parse_map_head(event->body).columns, mariadb);
        table = conformed(table, mapped_columns(mapped, charsets)).table;
        decoder.emplace(mapped, table, charsets);
      } else if (decoder) {
        for (Cursor images(parse_rows(*event, scratch).images); !images.done();) {
          decoder->decode(images, row);
          values.emplace_back();
          if (!row.cells.empty()) append_text(values.back(), row.cells.front());
        }
      }
    }
  }
  return values;
}

}  // namespace adit::test

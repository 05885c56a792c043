#include "tests/support/synthetic_redo.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace adit::test::synthetic {
namespace {

constexpr uint32_t server_clock = 0x49261288 + 2 * 3600;
constexpr uint32_t utc_clock = 1772847880;

int segment_of(int transaction) {
  return 1 + transaction / 64 % 30000;
}

void pad_to_four(std::string& bytes) {
  bytes.resize((bytes.size() + 3) / 4 * 4, '\x5a');
}

// A row does not store the NULLs at its end.
std::map<int, std::string> columns_of(Row row) {
  while (!row.empty() && row.back().empty()) row.pop_back();
  std::map<int, std::string> columns;
  for (std::string& value : row) columns.emplace(columns.size() + 1, std::move(value));
  return columns;
}

std::string packed_column(const std::string& value, bool big_endian) {
  if (value.empty()) return "\xff";
  if (value.size() <= 250) return static_cast<char>(value.size()) + value;
  const auto high = static_cast<char>(value.size() >> 8);
  const auto low = static_cast<char>(value.size());
  return std::string{'\xfe', big_endian ? high : low, big_endian ? low : high} + value;
}

}  // namespace

std::string number(const std::string& text) {
  const bool minus = text.starts_with('-');
  const size_t point = std::min(text.find('.'), text.size());
  std::string digits = text.substr(minus ? 1 : 0, point - (minus ? 1 : 0));
  if (digits.size() % 2 != 0) digits.insert(0, "0");
  int exponent = static_cast<int>(digits.size()) / 2 - 1;
  if (point < text.size()) digits += text.substr(point + 1);
  if (digits.size() % 2 != 0) digits += '0';
  for (; digits.starts_with("00"); --exponent) digits.erase(0, 2);
  while (digits.ends_with("00")) digits.resize(digits.size() - 2);
  if (digits.empty()) return "\x80";
  std::string bytes(1, static_cast<char>(minus ? 62 - exponent : 193 + exponent));
  for (size_t at = 0; at < digits.size(); at += 2) {
    const int digit = (digits[at] - '0') * 10 + digits[at + 1] - '0';
    bytes += static_cast<char>(minus ? 101 - digit : digit + 1);
  }
  return minus && bytes.size() < 21 ? bytes + '\x66' : bytes;
}

std::string dictionary(int64_t scn, const std::vector<Table>& tables) {
  std::map<std::string, std::vector<std::string>> lists = {{"sys-user", {R"({"user":9,"name":"SHOP"})"}}};
  for (const char* list : {"sys-obj", "sys-col", "sys-tab", "sys-cdef", "sys-ccol", "sys-ecol", "sys-tabpart",
                           "sys-tabcompart", "sys-tabsubpart"})
    lists.try_emplace(list);
  for (const Table& table : tables) {
    const auto add = [&](const char* list, const std::string& members) {
      lists[list].push_back(fmt::format(R"({{"obj":{},{}}})", table.object, members));
    };
    add("sys-obj", fmt::format(R"("data-obj":{},"owner":9,"type":2,"name":"{}")", table.object, table.name));
    add("sys-tab", fmt::format(R"("property":[{},0])", table.property));
    add("sys-cdef", fmt::format(R"("con":{},"type":2)", table.object));
    add("sys-cdef", R"("con":1,"type":17)");
    add("sys-ccol", fmt::format(R"("con":{},"int-col":1)", table.object));
    int place = 0;
    for (const Column& column : table.columns) {
      add("sys-col",
          fmt::format(
              R"("name":"{0}","int-col":{1},"seg-col":{1},"type":{2},"length":2000,"charset-id":873{3})",
              column.name, ++place, column.type, column.more));
    }
    for (const uint32_t partition : table.partitions)
      lists["sys-tabpart"].push_back(
          fmt::format(R"({{"obj":{0},"data-obj":{0},"bo":{1}}})", partition, table.object));
  }
  std::string text = fmt::format(
      R"({{"database":"synthetic","scn":{},"resetlogs":5,"activation":6,"con-id":3,"db-id":33,"db-timezone":"+01:00")",
      scn);
  for (const auto& [name, rows] : lists) text += fmt::format(",\n\"{}\":[{}]", name, fmt::join(rows, ",\n"));
  return text + "}\n";
}

void Logs::put(std::string& bytes, size_t at, uint64_t value, size_t size) const {
  if (bytes.size() < at + size) bytes.resize(at + size);
  for (size_t index = 0; index < size; ++index)
    bytes[at + (server.big_endian ? size - 1 - index : index)] = static_cast<char>(value >> 8 * index);
}

std::string Logs::xid_field(int transaction, size_t size, size_t at) const {
  std::string field(size, '\0');
  put(field, at, segment_of(transaction), 2);
  put(field, at + 2, transaction % 64, 2);
  put(field, at + 4, transaction, 4);
  return field;
}

int Logs::begin(const std::string& login) {
  const int transaction = ++transactions_;
  std::string field(32, '\0');
  put(field, 0, transaction % 64, 2);
  put(field, 4, transaction, 4);
  std::vector<Vector> vectors = {{5, 2, {field}, 0, segment_of(transaction)}};
  std::string session;
  put(session, 2, 4711, 2);
  put(session, 4, 56, 4);
  if (!login.empty())
    vectors.push_back({5, 19, {session, "APP", login, "", "oracle", "host", "pts/0", "498", "sqlplus", ""}});
  add(vectors);
  return transaction;
}

void Logs::insert(int transaction, uint32_t object, const Row& row) {
  add(transaction, {.object = object, .after = columns_of(row)});
}

void Logs::remove(int transaction, uint32_t object, const Row& row) {
  add(transaction, {.object = object, .code = 3, .statement = 4, .before = columns_of(row)});
}

void Logs::update(int transaction, uint32_t object, const Row& before, const Row& after, bool logs_all) {
  Piece piece{.object = object, .code = 5, .statement = 1};
  for (int column = 1; column <= std::ssize(before); ++column) {
    if (before[column - 1] != after[column - 1]) {
      piece.before[column] = before[column - 1];
      piece.after[column] = after[column - 1];
    } else if (logs_all) {
      piece.supplemental[column] = before[column - 1];
    }
  }
  add(transaction, piece);
}

Vector Logs::row_vector(const Piece& piece, int code, const std::map<int, std::string>& values) const {
  std::string header(code == 2 || code == 6 ? 80 : code == 5 ? 60 : 28, '\0');
  put(header, 0, 0x01000000 + rows_, 4);
  header[10] = static_cast<char>(code | (piece.statement != 0 ? 0x20 : 0));
  header[11] = static_cast<char>(piece.packed && code == 5 ? 0x81 : 1);
  Vector vector{11, code, {"lock", ""}, piece.object};
  if (code == 2 || code == 5 || code == 6) header[16] = static_cast<char>(piece.piece_flags);
  if (code == 2 || code == 6) {
    header[18] = static_cast<char>(values.size());
    put(header, 40, 0xffff, 2);
    for (const auto& value : values) vector.fields.push_back(value.second);
  } else if (code == 5) {
    header[22] = '\xff';
    header[23] = static_cast<char>(values.size());
    vector.fields.resize(piece.packed ? 4 : 3);
    size_t index = 0;
    for (const auto& [column, value] : values) {
      put(vector.fields[2], 2 * index, column - 1, 2);
      if (value.empty()) header[26 + index / 8] = static_cast<char>(header[26 + index / 8] | 1 << index % 8);
      if (piece.packed) vector.fields[3] += packed_column(value, server.big_endian);
      if (!piece.packed) vector.fields.push_back(value);
      ++index;
    }
  }
  vector.fields[1] = header;
  return vector;
}

void Logs::add(int transaction, const Piece& piece) {
  ++rows_;
  std::vector<std::string> supplement(piece.statement == 0 ? 0 : piece.supplemental.empty() ? 1 : 3);
  if (!supplement.empty()) {
    supplement[0] = {static_cast<char>(piece.statement), static_cast<char>(piece.run_flags)};
    put(supplement[0], 2, piece.supplemental.size(), 2);
    put(supplement[0], 6, piece.before.empty() ? 0 : piece.before.begin()->first, 2);
    put(supplement[0], 8, piece.after.empty() ? 0 : piece.after.begin()->first, 2);
    supplement[0].resize(20);
  }
  for (const auto& [column, value] : piece.supplemental) {
    put(supplement[1], supplement[1].size(), column, 2);
    put(supplement[2], supplement[2].size(), value.empty() ? 0xffff : value.size(), 2);
    supplement.push_back(value);
  }
  const int undoing = piece.code == 2 ? 3 : piece.code == 3 ? 2 : piece.code;
  add_pair(transaction, row_vector(piece, undoing, piece.before), supplement,
           row_vector(piece, piece.code, piece.after), piece.split_field);
}

void Logs::change_many(int transaction, uint32_t object, const std::vector<Row>& rows, bool inserts) {
  ++rows_;
  Vector with_rows = row_vector({.object = object}, 11, {});
  Vector with_slots = row_vector({.object = object}, 12, {});
  with_rows.fields.resize(4);
  for (size_t index = 0; index < rows.size(); ++index) {
    const std::map<int, std::string> columns = columns_of(rows[index]);
    std::string row = {'\x2c', '\1', static_cast<char>(columns.size())};
    for (const auto& column : columns) row += packed_column(column.second, server.big_endian);
    put(with_rows.fields[2], 2 * index, row.size(), 2);
    with_rows.fields[3] += row;
    for (Vector* vector : {&with_rows, &with_slots}) {
      vector->fields[1][18] = static_cast<char>(rows.size());
      put(vector->fields[1], 20 + 2 * index, index, 2);
    }
  }
  add_pair(transaction, inserts ? with_slots : with_rows, {}, inserts ? with_rows : with_slots, 0);
}

void Logs::add_pair(int transaction, const Vector& undo_row, const std::vector<std::string>& supplement,
                    const Vector& row, size_t split_field) {
  std::string header(24, '\0');
  put(header, 0, row.data_object, 4);
  put(header, 4, row.data_object, 4);
  header.replace(16, 4, {'\x0b', '\1', static_cast<char>(transaction % 64), static_cast<char>(rows_)});
  Vector undo{5, 1, {xid_field(transaction, 20, 8), header}, 0, segment_of(transaction)};
  undo.fields.insert(undo.fields.end(), undo_row.fields.begin(), undo_row.fields.end());
  undo.fields.insert(undo.fields.end(), supplement.begin(), supplement.end());
  if (remembers) undo_[transaction].push_back({header, undo_row});
  if (split_field != 0) {
    Vector tail = undo;
    tail.fields.erase(tail.fields.begin() + 2, tail.fields.begin() + static_cast<ptrdiff_t>(split_field) - 1);
    undo.fields.resize(split_field);
    undo.fields.back().resize(undo.fields.back().size() / 2);
    tail.fields[2].erase(0, undo.fields.back().size());
    put(tail.fields[1], 20, 0x0002, 2);
    put(undo.fields[1], 20, 0x0005, 2);
    add({tail});
  }
  add({undo, row});
}

void Logs::take_back(int transaction, int count) {
  for (std::vector<Undo>& undo = undo_.at(transaction); count-- > 0; undo.pop_back()) {
    const Vector applied{5, 6, {undo.back().header}, 0, segment_of(transaction)};
    add(undo.back().row.code == 16 ? std::vector{applied} : std::vector{undo.back().row, applied});
  }
}

int64_t Logs::commit(int transaction, bool rolls_back) {
  std::string field(20, '\0');
  put(field, 0, transaction % 64, 2);
  put(field, 4, transaction, 4);
  field[16] = rolls_back ? '\4' : '\0';
  std::string time;
  put(time, 0, utc_clock, 4);
  add({{5, 4, {field, time}, 0, segment_of(transaction)}});
  undo_.erase(transaction);
  return scn;
}

int64_t Logs::ddl(int command, uint32_t object, const std::string& table, const std::string& text) {
  const int transaction = begin();
  Vector vector{24, 1, std::vector<std::string>(12)};
  vector.fields[0] = xid_field(transaction, 24, 4);
  put(vector.fields[0], 12, command, 2);
  put(vector.fields[0], 18, 1, 2);
  put(vector.fields[0], 20, 1, 2);
  vector.fields[7] = text + '\0';
  vector.fields[8] = "SHOP";
  vector.fields[9] = table;
  put(vector.fields[11], 0, object, 4);
  add({vector});
  return commit(transaction);
}

int64_t Logs::commit_insert(uint32_t object, const Row& row) {
  const int transaction = begin();
  insert(transaction, object, row);
  return commit(transaction);
}

void Logs::add(const std::vector<Vector>& vectors) {
  scn += holds_scn ? 0 : 1;
  sub_scn_ = holds_scn ? static_cast<uint16_t>(sub_scn_ + 1) : 1;
  std::string record(24, '\0');
  record[4] = 1;
  put(record, 6, scn >> 32, 2);
  put(record, 8, scn, 4);
  put(record, 12, sub_scn_, 2);
  for (const Vector& vector : vectors) {
    const size_t at = record.size();
    record.resize(at + (server.compatibility >= 0x0c100000 ? 32 : 24));
    put(record, at, vector.layer, 1);
    put(record, at + 1, vector.code, 1);
    put(record, at + 2, 15 + 2 * vector.undo_segment, 2);
    put(record, at + 6, vector.data_object >> 16, 2);
    put(record, at + 21, vector.encrypted ? 0x80 : 0, 1);
    put(record, at + 22, vector.data_object, 2);
    if (record.size() > at + 24) put(record, at + 24, server.container, 2);
    put(record, record.size(), 2 + 2 * vector.fields.size(), 2);
    for (const std::string& field : vector.fields) put(record, record.size(), field.size(), 2);
    pad_to_four(record);
    for (const std::string& field : vector.fields) pad_to_four(record += field);
  }
  records_.push_back(std::move(record));
}

void Logs::end_group(size_t parts) {
  parts = std::min(parts, records_.size());
  const size_t room = server.block_size - 16;
  for (size_t part = 0; part < parts; ++part) {
    std::string payload;
    for (size_t index = part; index < records_.size(); index += parts) {
      std::string& record = records_[index];
      if (index == part) record.insert(24, 44, '\0')[4] = 5;
      put(record, 0, record.size(), 4);
      if (const size_t left = room - payload.size() % room; left < 24) payload.append(left, '\x5a');
      payload += record;
    }
    const size_t count = (payload.size() + room - 1) / room;
    put(payload, 24, part, 2);
    put(payload, 26, parts, 2);
    put(payload, 28, count, 4);
    put(payload, 64, server_clock, 4);
    payload.resize(count * room);
    for (size_t at = 0; at < payload.size(); at += room) {
      blocks_ += sealed(std::string(16, '\0').append(payload, at, room),
                        static_cast<uint32_t>(2 + blocks_.size() / server.block_size));
    }
  }
  records_.clear();
}

std::string Logs::sealed(std::string block, uint32_t block_number) const {
  block.resize(server.block_size);
  block[0] = block_number == 0 ? '\0' : '\1';
  block[1] = server.block_size == 4096 ? '\x82' : '\x22';
  if (block_number != 0) put(block, 4, block_number, 4);
  if (block_number != 0) put(block, 8, sequence, 4);
  char sum[2] = {};
  const char* bytes = block.data();
  for (size_t at = 0; at < server.block_size; ++at) sum[at % 2] = static_cast<char>(sum[at % 2] ^ bytes[at]);
  return block.replace(block_number == 0 ? 16 : 14, 2, sum, 2);
}

std::string Logs::header(bool current) const {
  const size_t blocks = 2 + blocks_.size() / server.block_size;
  std::string first;
  put(first, 20, server.block_size, 4);
  put(first, 24, blocks - 1, 4);
  put(first, 28, 0x7a7b7c7d, 4);
  std::string second;
  put(second, 20, server.compatibility, 4);
  put(second, 24, server.database, 4);
  second += "SYNTH";
  put(second, 52, server.incarnation + 1, 4);
  put(second, 156, current ? 0xffffffff : blocks, 4);
  put(second, 160, server.incarnation, 4);
  put(second, 176, server.thread, 2);
  for (const auto& [at, value] :
       {std::pair<size_t, int64_t>(180, first_scn_), {192, current ? -1 : scn + 1}}) {
    put(second, at, value, 4);
    put(second, at + 4, value >> 32, 2);
  }
  return sealed(first, 0) + sealed(second, 1);
}

std::string Logs::end_log() {
  end_group();
  std::string log = header(false) + blocks_;
  blocks_.clear();
  first_scn_ = ++scn;
  ++sequence;
  return log;
}

std::string Logs::online_log() {
  end_group();
  return header(true) + blocks_ + std::string(blocks_.size(), '\0');
}

}  // namespace adit::test::synthetic

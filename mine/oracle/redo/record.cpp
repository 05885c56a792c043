#include "mine/oracle/redo/record.hpp"

#include <fmt/core.h>

#include <chrono>
#include <map>

namespace adit::oracle {
namespace {

constexpr size_t padded_to_four(size_t size) {
  return (size + 3) & ~size_t{3};
}

}  // namespace

int64_t Field::scn(size_t offset) const {
  const int64_t base = u32(offset);
  const int64_t wrap = u16(offset + 4);
  if (base == 0xffffffff && wrap == 0xffff) return 0;
  if ((wrap & 0x8000) == 0) return wrap << 32 | base;
  return (wrap & 0x7fff) << 48 | int64_t{u16(offset + 6)} << 32 | base;
}

std::string Address::text() const {
  return fmt::format("0x{:06x}.{:08x}.{:04x}", sequence, block, offset);
}

Record Record::of(Field bytes, Address address, uint32_t time) {
  return {bytes.bytes, int64_t{bytes.u16(6)} << 32 | bytes.u32(8), bytes.u16(12), time, address};
}

std::span<const Vector> VectorReader::read(const Record& record, const Format& format) {
  vectors_.clear();
  fields_.clear();
  Cursor rest(record.bytes);
  const auto flags = static_cast<uint8_t>(rest.take(Record::header_size)[4]);
  if ((flags & Record::has_changes) == 0) return {};
  if ((flags & Record::opens_group) != 0) rest.take(Record::group_header_size - Record::header_size);
  while (!rest.done()) {
    const Field header{rest.take(format.vector_header_size()), format.big_endian};
    const size_t list_size = Field{rest.rest(), format.big_endian}.u16(0);
    if (list_size < 2 || list_size % 2 != 0) throw_malformed("a change vector has no list of fields");
    const Field sizes{rest.take(padded_to_four(list_size)), format.big_endian};
    for (size_t at = 2; at < list_size; at += 2) {
      const size_t size = sizes.u16(at);
      fields_.push_back({{rest.take(padded_to_four(size)).data(), size}, format.big_endian});
    }
    vectors_.push_back({header.u8(0), header.u8(1), header});
  }
  // Only now have the fields stopped moving.
  const Field* first = fields_.data();
  for (Vector& vector : vectors_) {
    const Field list{{vector.header.bytes.data() + vector.header.size(), 2}, format.big_endian};
    vector.fields = {first, size_t{list.u16(0)} / 2 - 1};
    first += vector.fields.size();
  }
  return vectors_;
}

std::string name_of_vector(uint8_t layer, uint8_t code) {
  static const std::map<uint16_t, const char*> names = {
      {opcode::undo, "undo"},
      {opcode::begin, "begin"},
      {opcode::end, "end"},
      {opcode::undo_applied, "rollback"},
      {opcode::first_undo_applied, "rollback"},
      {opcode::session, "session"},
      {opcode::session_again, "session"},
      {opcode_of(11, 2), "insert"},
      {opcode_of(11, 3), "delete"},
      {opcode_of(11, 4), "lock"},
      {opcode_of(11, 5), "update"},
      {opcode_of(11, 6), "overwrite"},
      {opcode_of(11, 8), "relink"},
      {opcode_of(11, 11), "array insert"},
      {opcode_of(11, 12), "array delete"},
      {opcode_of(11, 16), "supplemental data"},
      {opcode_of(11, 17), "LOB marker"},
      {opcode_of(11, 19), "array update"},
      {opcode_of(11, 22), "compression"},
      {opcode::ddl, "DDL"},
  };
  if (const auto found = names.find(opcode_of(layer, code)); found != names.end()) return found->second;
  switch (layer) {
    case opcode::index_layer: return "index change";
    case opcode::row_layer: return "unknown row operation";
    case opcode::direct_load_layer: return "direct load";
    case 26: return "LOB data";
    default: return "housekeeping";
  }
}

std::string Xid::text(bool big_endian) const {
  uint64_t bytes = big_endian ? uint64_t{segment} << 48 | uint64_t{slot} << 32 | sequence
                              : __builtin_bswap64(uint64_t{sequence} << 32 | uint64_t{slot} << 16 | segment);
  std::string digits(16, '0');
  for (size_t at = digits.size(); at > 0; bytes >>= 4) digits[--at] = "0123456789ABCDEF"[bytes & 15];
  return digits;
}

int64_t wall_clock(uint32_t time) {
  using std::chrono::sys_days;
  // Every month counts as 31 days.
  const uint32_t days = time / 86'400;
  const sys_days day = std::chrono::year(static_cast<int>(1988 + days / (31 * 12))) /
                       std::chrono::month(days / 31 % 12 + 1) / std::chrono::day(days % 31 + 1);
  const int64_t since_2000 = (day - sys_days(std::chrono::year(2000) / 1 / 1)).count();
  return (since_2000 * 86'400 + time % 86'400) * 1'000'000;
}

}  // namespace adit::oracle

#include "mine/mysql/cells.hpp"

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <iterator>

#include "change/calendar.hpp"
#include "mine/mysql/wire.hpp"

namespace adit::binlog {
namespace {

/// Takes the number at the start of `text`, and the mark after it.
uint32_t take_printed_field(std::string_view& text) {
  uint32_t value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  require_sound(fault == std::errc(), "the server has sent a malformed date or time");
  text.remove_prefix(std::min<size_t>(end - text.data() + 1, text.size()));
  return value;
}

int64_t printed_time(std::string_view text) {
  int64_t seconds = 0;
  for (int field = 0; field < 3; ++field) seconds = seconds * 60 + take_printed_field(text);
  int64_t time = seconds;
  for (size_t place = 0; place < 6; ++place) time = time * 10 + (place < text.size() ? text[place] - '0' : 0);
  return time;
}

}  // namespace

Cell CellRoom::decimal(bool negative, std::string_view digits, size_t scale) {
  // Groups of four digits count from the point, so the first and the last may be short.
  const auto whole = static_cast<int>(digits.size() - scale);
  int weight = (whole + 3) / 4 - 1;
  size_t count = 0;
  size_t used = 0;
  for (int at = whole - 4 * (weight + 1); at < std::ssize(digits); at += 4) {
    int group = 0;
    for (int place = at; place < at + 4; ++place)
      group = group * 10 + (place >= 0 && place < std::ssize(digits) ? digits[place] - '0' : 0);
    if (count == 0 && group == 0) {
      --weight;
      continue;
    }
    store(fixed_ + 8 + 2 * count++, static_cast<uint16_t>(group));
    if (group != 0) used = count;
  }
  store(fixed_, static_cast<uint16_t>(used));
  store(fixed_ + 2, static_cast<int16_t>(used == 0 ? 0 : weight));
  store<uint16_t>(fixed_ + 4, negative && used > 0 ? 0x4000 : 0);
  store(fixed_ + 6, static_cast<uint16_t>(scale));
  return {Form::Decimal, {fixed_, 8 + 2 * used}};
}

Cell CellRoom::decimal(uint64_t value) {
  char digits[20];
  return decimal(false, {digits, std::to_chars(digits, digits + sizeof digits, value).ptr}, 0);
}

Cell moment_cell(const Moment& moment, Form form, CellRoom& room) {
  using namespace std::chrono;
  const year_month_day date{year(static_cast<int>(moment.year)), month(moment.month), day(moment.day)};
  if (moment.year - 1 < 9999 && date.ok() && moment.time < microseconds_per_day) {
    const auto count = static_cast<int32_t>((sys_days(date) - sys_days(year(2000) / 1 / 1)).count());
    return form == Form::Date ? room.set(form, count)
                              : room.set(form, count * microseconds_per_day + moment.time);
  }
  room.text = fmt::format("{:04}-{:02}-{:02}", moment.year, moment.month, moment.day);
  if (form != Form::Date) append_time(room.text += ' ', moment.time);
  return {Form::Text, room.text};
}

Cell time_cell(int64_t microseconds, CellRoom& room) {
  if (microseconds >= 0 && microseconds <= microseconds_per_day) return room.set(Form::Time, microseconds);
  room.text = microseconds < 0 ? "-" : "";
  append_time(room.text, std::abs(microseconds));
  return {Form::Text, room.text};
}

Cell decimal_cell(std::string_view bytes, uint32_t digits, uint32_t scale, CellRoom& room) {
  // Words of nine digits, with a shorter one at either end. The top bit is inverted, and in a negative number
  // all are.
  const bool negative = (bytes[0] & 0x80) == 0;
  char text[81];
  size_t written = 0;
  size_t read = 0;
  const auto take_word = [&](uint32_t count) {
    uint32_t word = 0;
    for (const size_t end = read + (count == 9 ? 4 : (count + 1) / 2); read < end; ++read)
      word = word << 8 | static_cast<uint8_t>(bytes[read] ^ (negative ? 0xff : 0) ^ (read == 0 ? 0x80 : 0));
    for (size_t place = written + count; place > written; word /= 10)
      text[--place] = static_cast<char>('0' + word % 10);
    require_sound(word == 0, "a decimal is damaged");
    written += count;
  };
  take_word((digits - scale) % 9);
  for (uint32_t words = (digits - scale) / 9 + scale / 9; words > 0; --words) take_word(9);
  take_word(scale % 9);
  return room.decimal(negative, {text, written}, scale);
}

Cell address_cell(std::string_view bytes, CellRoom& room) {
  const auto word = [&](size_t index) { return load<uint16_t>(bytes.data() + 2 * index); };
  const size_t words = bytes.size() == 16 ? 8 : 0;
  // The first of the longest runs of zeros is left out, even if it is a single one.
  size_t gap_start = words;
  size_t gap_size = 0;
  for (size_t index = 0, run = 0; index < words; ++index) {
    run = word(index) == 0 ? run + 1 : 0;
    if (run <= gap_size) continue;
    gap_size = run;
    gap_start = index + 1 - run;
  }
  const bool dotted =
      words == 0 || (gap_start == 0 && (gap_size == 6 || (gap_size == 5 && word(5) == 0xffff)));
  std::string out;
  for (size_t index = 0; index < (dotted && words > 0 ? 6 : words); ++index) {
    if (index == gap_start) out += index == 0 ? "::" : ":";
    if (index >= gap_start && index < gap_start + gap_size) continue;
    fmt::format_to(std::back_inserter(out), "{:x}{}", word(index), index < 7 ? ":" : "");
  }
  for (size_t index = bytes.size() - 4; dotted && index < bytes.size(); ++index) {
    fmt::format_to(std::back_inserter(out), "{}{}", static_cast<uint8_t>(bytes[index]),
                   index + 1 < bytes.size() ? "." : "");
  }
  room.text = std::move(out);
  return {Form::Text, room.text};
}

Cell printed_cell(std::string_view text, Form form, CellRoom& room) {
  if (form == Form::Time)
    return time_cell(text.starts_with('-') ? -printed_time(text.substr(1)) : printed_time(text), room);
  if (form >= Form::Date && form <= Form::TimestampTz) {
    Moment moment{take_printed_field(text), take_printed_field(text), take_printed_field(text)};
    if (!text.empty()) moment.time = printed_time(text);
    return moment_cell(moment, form, room);
  }
  room.text.clear();
  if (form != Form::Float32) {
    append_parsed(room.text, form, text);
    return {form, room.text};
  }
  // It is selected as a double, since the server prints only six digits of a float.
  append_parsed(room.text, Form::Float64, text);
  return room.set(form,
                  std::bit_cast<uint32_t>(static_cast<float>(Cell{Form::Float64, room.text}.float64())));
}

Cell widened_cell(Cell cell, CellRoom& room) {
  if (cell.form < Form::Date || cell.form > Form::TimestampTz) return cell;
  room.text.clear();
  append_text(room.text, cell);
  return {Form::Text, room.text};
}

bool widen_for(Table& table, std::span<const Cell> row) {
  bool widened = false;
  for (size_t index = 0; index < row.size(); ++index) {
    Type& type = table.columns[index].type;
    if (type.kind == Kind::Any || !row[index].has_value() || row[index].form == form_of(type.kind)) continue;
    type = {.kind = Kind::Any, .native = type.native};
    widened = true;
  }
  return widened;
}

}  // namespace adit::binlog

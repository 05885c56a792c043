#include "ddlgen/lacks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "change/calendar.hpp"

namespace adit {

struct Lacks::Lack {
  std::string_view name;
  std::string_view words;
  /// The kinds that have such values, unless they are staged as text. With none, it is about text and bytes.
  std::vector<Kind> kinds;
  bool (*is_in)(const Cell&);
};

namespace {

/// As `std::fpclassify` has it. Whatever is no float counts as normal.
int float_class(const Cell& cell) {
  if (cell.form == Form::Float32) return std::fpclassify(cell.float32());
  return cell.form == Form::Float64 ? std::fpclassify(cell.float64()) : FP_NORMAL;
}

bool is_no_number(const Cell& cell) {
  // The top bits of a decimal's third word are set for NaN and the infinities.
  if (cell.form == Form::Decimal) return (load<uint16_t>(cell.bytes.data() + 4) & 0xc000) == 0xc000;
  return float_class(cell) == FP_NAN || float_class(cell) == FP_INFINITE;
}

bool is_negative_zero(const Cell& cell) {
  return float_class(cell) == FP_ZERO && cell.bytes[0] != 0;
}

bool is_subnormal(const Cell& cell) {
  return float_class(cell) == FP_SUBNORMAL;
}

/// Whether it lies from the start of one day to the end of another.
bool lies_within(const Cell& cell, int64_t first_day, int64_t last_day) {
  const int64_t unit = cell.form == Form::Date ? 1 : microseconds_per_day;
  return cell.integer() >= first_day * unit && cell.integer() < (last_day + 1) * unit;
}

bool is_far_date(const Cell& cell) {
  static const int64_t first = parse_date("0001-01-01");
  static const int64_t last = parse_date("9999-12-31");
  return !lies_within(cell, first, last);
}

bool is_skipped_day(const Cell& cell) {
  static const int64_t first = parse_date("1582-10-05");
  return lies_within(cell, first, first + 9);
}

bool is_end_of_day(const Cell& cell) {
  return cell.integer() == microseconds_per_day;
}

bool is_empty_value(const Cell& cell) {
  return cell.bytes.empty();
}

const std::vector<Lacks::Lack>& known_lacks() {
  static const std::vector<Kind> floats = {Kind::Float32, Kind::Float64};
  static const std::vector<Kind> dates = {Kind::Date, Kind::Timestamp, Kind::TimestampTz};
  static const std::vector<Lacks::Lack> lacks = {
      {"decimal NaN", "a decimal that is NaN", {Kind::Decimal}, is_no_number},
      {"float NaN", "a float that is NaN or infinite", floats, is_no_number},
      {"-0", "the float -0", floats, is_negative_zero},
      {"subnormal floats", "a subnormal float", floats, is_subnormal},
      {"far dates", "a date outside the years 1 to 9999", dates, is_far_date},
      {"October 1582", "a date from 5 to 14 October 1582", dates, is_skipped_day},
      {"24:00", "the time 24:00:00", {Kind::Time}, is_end_of_day},
      {"empty text", "empty text or bytes, which it takes for NULL", {}, is_empty_value}};
  return lacks;
}

}  // namespace

bool is_staged_as_text(const Type& type, const Dialect& dialect) {
  const std::string name = lower(dialect.type_name(type));
  return form_of(type.kind) == Form::Text ||
         std::ranges::any_of(std::array{"char", "clob", "text"},
                             [&](const char* part) { return name.find(part) != std::string::npos; });
}

Lacks::Lacks(const Type& type, const Dialect& dialect) {
  const bool may_be_empty = form_of(type.kind) == Form::Text || type.kind == Kind::Bytes;
  for (const Lack& lack : known_lacks()) {
    if (!dialect.lacks.contains(std::string(lack.name))) continue;
    if (lack.kinds.empty()
            ? may_be_empty
            : std::ranges::count(lack.kinds, type.kind) > 0 && !is_staged_as_text(type, dialect))
      lacks_.push_back(&lack);
  }
}

std::string_view Lacks::look_for(const Cell& cell) const {
  for (const Lack* lack : lacks_) {
    if (cell.has_value() && lack->is_in(cell)) return lack->words;
  }
  return "";
}

std::vector<std::string> Lacks::all() const {
  std::vector<std::string> words;
  words.reserve(lacks_.size());
  for (const Lack* lack : lacks_) words.emplace_back(lack->words);
  return words;
}

std::string describe_lacks(const std::vector<Layout>& layouts, const Dialect& dialect) {
  if (dialect.lacks.empty()) return "";
  std::set<std::string> found;
  for (const Layout& layout : layouts) {
    for (const StageColumn& column : layout.columns) {
      if (column.role != StageColumn::Role::New) continue;
      for (std::string& words : Lacks(column.type, dialect).all()) found.insert(std::move(words));
    }
  }
  if (found.empty()) return "";
  return fmt::format("in these columns {} cannot hold: {}", dialect.title,
                     join({found.begin(), found.end()}, "; "));
}

}  // namespace adit

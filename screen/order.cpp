#include "screen/order.hpp"

#include <cmath>
#include <limits>

#include "change/decimal.hpp"

namespace adit {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every integer exactly");

/// Forms of one rank can be compared by value.
int rank_of(Form form) {
  if (is_numeric(form)) return 0;
  return static_cast<int>(form == Form::RawText ? Form::Text : form);
}

long double widened(Cell cell) {
  if (!is_float(cell.form)) return static_cast<long double>(cell.integer());
  return cell.form == Form::Float32 ? cell.float32() : cell.float64();
}

std::weak_ordering compare_floats(long double a, long double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  return a < b   ? std::weak_ordering::less
         : a > b ? std::weak_ordering::greater
                 : std::weak_ordering::equivalent;
}

}  // namespace

std::weak_ordering ValueOrder::compare(Cell a, Cell b) {
  if (rank_of(a.form) != rank_of(b.form)) return rank_of(a.form) <=> rank_of(b.form);
  if (a.form == Form::Decimal || b.form == Form::Decimal)
    return compare_decimals(as_decimal(a), as_decimal(b));
  if (is_float(a.form) || is_float(b.form)) return compare_floats(widened(a), widened(b));
  if (a.form <= Form::TimestampTz) return a.integer() <=> b.integer();
  return a.bytes <=> b.bytes;
}

std::string_view ValueOrder::as_decimal(Cell cell) {
  if (cell.form == Form::Decimal) return cell.bytes;
  text_.clear();
  decimal_.clear();
  Scalar number;
  append_text(text_, cell.form == Form::Boolean ? number.set(Form::Int64, cell.integer()) : cell);
  append_parsed_decimal(decimal_, text_);
  return decimal_;
}

}  // namespace adit

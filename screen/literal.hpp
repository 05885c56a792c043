#pragma once

#include <string>

#include "change/table.hpp"
#include "screen/condition.hpp"

namespace adit {

/// Which values may be compared with each other, and how a literal is read.
enum class Family { Number, Boolean, Text, Bytes, Date, Time, Timestamp, TimestampTz, Uuid, Opaque, Any };

Family family_of(const Type& type);

/// A column's type, for a message.
std::string type_phrase(const Type& type);

/// A condition's literal, as a value of the type that it is compared with.
class Literal {
 public:
  /// NULL.
  Literal() = default;
  /// Throws unless `operand` can be a value of `column`. `loose` is for a source whose columns may hold any
  /// type, and whose booleans are numbers.
  Literal(const Operand& operand, const Column& column, bool loose);

  /// Exactly as written.
  Cell cell() const { return {form_, bytes_}; }
  /// To set beside a value of that form. For a float, a number is the nearest float of its size, which is
  /// what that column would hold for it.
  Cell beside(Form form) const;

 private:
  bool read_text(const std::string& text, const Type& type);
  bool read(Form form, std::string_view text);
  bool read_number(const std::string& text);

  Form form_ = Form::Null;
  std::string bytes_;
  /// A number's other forms; the first is empty unless it is exact.
  std::string int64_;
  std::string float32_;
  std::string float64_;
};

}  // namespace adit

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ddlgen/layout.hpp"

namespace adit {

/// The values of a source's type that its nearest type in a dialect cannot hold. An engine may change such a
/// value without a word, so whoever sends it must look first.
///
/// A dialect names them `decimal NaN`, `float NaN` (both with the infinities), `-0`, `subnormal floats`,
/// `far dates` (outside the years 1 to 9999), `October 1582`, `24:00` and `empty text`.
class Lacks {
 public:
  struct Lack;

  Lacks(const Type& type, const Dialect& dialect);

  /// What the cell is, in words, if it is such a value; otherwise empty.
  std::string_view in(const Cell& cell) const { return lacks_.empty() ? "" : look_for(cell); }
  /// The same words for all of them.
  std::vector<std::string> all() const;

 private:
  std::string_view look_for(const Cell& cell) const;

  std::vector<const Lack*> lacks_;
};

/// Whether the dialect's type for it is one of characters, so that it holds a value as CSV spells it.
bool is_staged_as_text(const Type& type, const Dialect& dialect);

/// A sentence on what the stage tables' columns cannot hold; empty if they hold everything.
std::string describe_lacks(const std::vector<Layout>& layouts, const Dialect& dialect);

}  // namespace adit

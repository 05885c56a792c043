#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace adit {

/// A pattern of LIKE: `%` is any run of characters, and `_` any one.
class LikePattern {
 public:
  /// Throws on a bad escape, and on a backslash without `escape`, which databases read differently.
  /// Letter case means ASCII's.
  LikePattern(std::string_view pattern, const std::optional<std::string>& escape, bool ignores_case);

  /// Takes at most the text's length times the pattern's.
  bool matches(std::string_view text) const;

 private:
  /// Bytes, and the two wildcards as negative numbers.
  std::vector<int16_t> steps_;
  bool ignores_case_;
};

}  // namespace adit

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// The texts that pass to and from a driver.
namespace adit::odbc {

/// A connection string.
class Attributes {
 public:
  /// Throws if it is malformed, without quoting it.
  explicit Attributes(std::string_view text);

  /// The value without its braces; empty if there is none. Keywords ignore case.
  std::string find(std::string_view keyword) const;
  /// For the driver manager: without stray spaces, and with `overrides` in place of what it says of those.
  std::string with(const std::map<std::string, std::string>& overrides) const;
  /// A driver's message, with `***` for each password that it quotes.
  std::string scrub(std::string message) const;

 private:
  /// Values are as they were written.
  std::vector<std::pair<std::string, std::string>> pairs_;
};

/// A statement as drivers take it.
struct PlainSql {
  /// With `?` for `:1`, `:2` and so on; and without comments, in which a driver may take an apostrophe for a
  /// quote.
  explicit PlainSql(std::string_view sql);

  std::string text;
  /// Which value each `?` stands for, from 0.
  std::vector<size_t> places;
};

/// Between UTF-8 and the bytes of UTF-16 in the machine's order. Each throws if the text is malformed.
void append_wide(std::string& out, std::string_view text);
std::string from_wide(std::string_view units);

}  // namespace adit::odbc

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace adit {

/// Letter case means ASCII's throughout, as it does for unquoted names in PostgreSQL and SQLite.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool same_ignoring_case(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);
/// The most whole UTF-8 characters from the start that fit in `size` bytes.
std::string_view cut_to(std::string_view text, size_t size);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// `text` between two `mark`s, with each one inside doubled: a name ('"') or a literal ('\'') in SQL.
std::string enquote(std::string_view text, char mark);

/// `text` as part of a URI: every byte but `/` becomes %XX.
std::string percent_encoded(std::string_view text);

/// The whole of `text` as a decimal integer, if it is one that fits.
std::optional<int64_t> to_integer(std::string_view text);

/// Whether `text` is well-formed UTF-8 without NUL, which is what every target accepts as text.
bool is_clean_text(std::string_view text);

/// "did you mean X? Otherwise " for the choice that `word` is probably a slip for; or nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

}  // namespace adit

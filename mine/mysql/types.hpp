#pragma once

#include <optional>

#include "mine/mysql/lexer.hpp"
#include "mine/mysql/rows.hpp"

/// The servers' types. The catalogue, a statement and a table map each describe a column in their own way,
/// and all three give the same Type for it.
namespace adit::binlog {

/// Takes a type's name, size and sign.
Type parse_type(Lexer& lexer);
/// The same for the catalogue's COLUMN_TYPE, or a Type's `native`.
Type parse_type(std::string_view text);
/// What the type becomes with the character set `binary`.
Type as_binary(const Type& type);

Type mapped_type(const MappedColumn& column, const CharsetFinder& charsets);

/// Whether a column that is known to have the first type may look like the second in a table map, which
/// cannot tell a UUID from a BINARY(16), say.
bool maps_as(const Type& known, const Type& mapped);

/// Whether ALTER TABLE leaves every value as it reads. If `strict`, it fails rather than cut one.
bool keeps_values(const Type& before, const Type& after, bool strict);

/// As text, the value that rows get in a new column with that default, or for want of one. Nothing if Adit
/// cannot be sure of it.
std::optional<std::string> value_of_default(const Type& type, const std::optional<Token>& literal);

}  // namespace adit::binlog

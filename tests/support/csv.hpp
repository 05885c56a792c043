#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "tests/support/database.hpp"
#include "tests/support/value.hpp"

namespace adit::test {

// Reads RFC 4180 records, each ended by CRLF or LF. An empty field is NULL, and `""` is empty text. Throws on
// a stray quote or carriage return, and on a last record without its line end.
std::vector<Row> parse_csv(std::string_view text);

// Where, under CSV_DIR, the files of a source table go.
std::filesystem::path csv_folder(const std::filesystem::path& csv_dir, const TableName& table);

// The header and the records of all finished files in one table's folder, in order; nothing if there is no
// such folder. Throws unless the files are numbered from 00000001.csv without a gap and share one header,
// and every record is as wide as that.
Result read_csv_folder(const std::filesystem::path& folder);

}  // namespace adit::test

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/database.hpp"

// A reader of CYFILE files, written from docs/cyfile.md alone.
namespace adit::test {

struct CyfileField {
  std::string text;
  bool quoted = false;

  bool operator==(const CyfileField&) const = default;
};
using CyfileRecord = std::vector<CyfileField>;

// Throws on a stray quote, and on a last record without its line end.
std::vector<CyfileRecord> parse_cyfile(std::string_view text);

// The sequence and the offset in a control file; nothing if it is missing or damaged.
std::optional<std::pair<std::int64_t, std::int64_t>> read_control_file(const std::filesystem::path& path);

// All that a group's control file, or failing that its mirror, declares valid.
class CyfileReading {
 public:
  // `stem` is `folder/prefix.group`. Throws unless every file opens and ends as it should, every change lies
  // in a whole transaction and fits its table's records in the same file, and commits rise.
  explicit CyfileReading(const std::filesystem::path& stem);

  // The valid bytes of each file.
  const std::vector<std::string>& files() const { return files_; }

  // The records that begin with one of those tags, such as `T` or `I,G`. Their fields are joined by spaces,
  // without quotes.
  Lines records(const std::vector<std::string>& tags = {"T"}) const;

  // The rows that a table which began empty has after all changes, sorted, as `Database::lines` gives them.
  // Throws if a change does not find its row, or an old value is not the row's.
  Lines replay(const std::string& table) const;

 private:
  struct Change {
    std::string table;
    char operation = 0;
    std::vector<std::string> columns;
    std::map<std::string, CyfileField> before;
    std::map<std::string, CyfileField> after;
  };

  void read_records(const std::vector<CyfileRecord>& records, bool last);
  void read_change(const CyfileRecord& record, const std::vector<std::string>& columns, bool triples);

  std::vector<std::string> files_;
  std::vector<CyfileRecord> records_;
  std::vector<Change> changes_;
  bool in_transaction_ = false;
  std::int64_t last_commit_ = 0;
};

}  // namespace adit::test

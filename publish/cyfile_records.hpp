#pragma once

#include <string>
#include <vector>

#include "change/change.hpp"

/// The records of a CYFILE data file, each with its line end. docs/cyfile.md specifies them.
namespace adit {

constexpr std::string_view cyfile_end_record = "C,E\n";

/// The version, and the time now.
std::string cyfile_opening();
/// What follows that in every file.
std::string cyfile_heading(const std::string& control_file, bool before_values);
std::string cyfile_give_up(const TableName& table, const std::string& reason);

void append_cyfile_begin(std::string& out, const Transaction& transaction);
void append_cyfile_commit(std::string& out, const Transaction& transaction);

/// Spells the records of one table in one shape.
class CyfileTable {
 public:
  CyfileTable(const Table& table, bool before_values);

  const StageRules& rules() const { return rules_; }
  /// Its `I,T` and `I,C` records.
  const std::string& description() const { return description_; }

  /// Whether the change is an update of the key, which is written as a delete and an insert.
  bool changes_key(const Change& change) const;

  /// Appends the record of `operation`, with the rows of `change` that it needs.
  void append(std::string& out, Operation operation, const Change& change) const;

 private:
  struct Field {
    /// In a change's rows.
    size_t index = 0;
    /// `, "name", `
    std::string label;
    /// Whether every value is bytes, so that hexadecimal digits cannot be taken for text.
    bool binary = false;
  };

  void append_key(std::string& out, std::span<const Cell> row) const;
  void append_differences(std::string& out, const Change& change) const;

  StageRules rules_;
  bool before_values_;
  std::string description_;
  /// `, "schema", "table"`
  std::string label_;
  std::vector<Field> columns_;
  std::vector<Field> key_;
};

}  // namespace adit

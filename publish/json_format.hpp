#pragma once

#include "publish/fields.hpp"
#include "publish/position.hpp"

namespace adit {

/// Writes the JSON messages of one definition of a table, each an object on one line.
class JsonFormat {
 public:
  explicit JsonFormat(const Table& table) : JsonFormat(table, all_fields(table)) {}
  JsonFormat(const Table& table, Fields fields);

  /// `sequence` is the change's number in its transaction.
  void append_change(std::string& out, const Transaction& transaction, const Change& change,
                     int64_t sequence);
  void append_event(std::string& out, const Transaction& transaction, const TableEvent& event,
                    const Position& position);

 private:
  void append_head(std::string& out, char operation, const Transaction& transaction,
                   const Position& position);

  Fields fields_;
  /// The members that name the table.
  std::string names_;
  /// The members that describe a transaction, and which one that is.
  std::string commit_;
  Scn commit_scn_ = -1;
};

/// Those fields of a row as an object, without the ones that were not sent.
void append_json_row(std::string& out, const Fields& fields, std::span<const Cell> row);

}  // namespace adit

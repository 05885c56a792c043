#pragma once

#include "mine/oracle/dictionary.hpp"
#include "mine/oracle/position.hpp"
#include "mine/oracle/redo/value.hpp"
#include "mine/source.hpp"

/// From a dictionary's table to a definition, which has all that is needed to read its rows. So a dictionary
/// can be replaced while the logs from before it are still being read.
namespace adit::oracle {

/// Where and how a column is stored: its Column::source_type.
struct Storage {
  /// From 1; 0 if it is not in the row.
  uint16_t segment = 0;
  Encoding encoding = Encoding::Elsewhere;
  /// A cluster's key lies outside the row, so its absence does not mean NULL.
  bool is_cluster_key = false;
  /// A row from before it was added reads as its default, though it stores NULL.
  bool has_unstored_default = false;
  int32_t parameter = 0;

  static Storage of(const Column& column);
  uint64_t packed() const;
};

SourceTable listed(const DictionaryTable& table);

/// Without id or rules. Its notes say that it is watched from the dictionary's SCN.
Table shape_of(const DictionaryTable& table, const Dictionary& dictionary);

/// What the stage table will lack, a sentence for each cause.
std::vector<std::string> doubts_about(const DictionaryTable& table, const Dictionary& dictionary);

/// The SQL that makes Oracle log whole rows of a table, without its semicolon.
std::string logging_statement(const TableName& table);

/// Makes a new table's notes say from where its commits matter. Before its dictionary's SCN, it is held.
void watch_from(Table& table, int64_t scn);

/// `current` with the columns, partitions and notes of `shape`. A column keeps its id if it keeps its name,
/// or one of `renames` gives it the new one.
Table succeeded_by(Table current, Table shape,
                   const std::vector<std::pair<std::string, std::string>>& renames);

}  // namespace adit::oracle

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "change/table.hpp"

namespace adit::oracle {

/// A row of COL$. The log knows a column only by its place in the row.
struct DictionaryColumn {
  std::string name;
  /// Its place in the order of declaration, with hidden columns.
  int number = 0;
  /// Its place in a stored row, from 1; 0 if it is not stored.
  int segment = 0;
  int type = 0;
  int length = 0;
  /// -1 if unset.
  int precision = -1;
  int scale = -1;
  bool national = false;
  int character_set = 0;
  uint64_t property = 0;
  bool key = false;
  /// It was added with a default, which older rows do not store.
  bool has_unstored_default = false;
};

struct DictionaryTable {
  TableName name;
  uint32_t object = 0;
  /// OBJ$.FLAGS and TAB$.PROPERTY.
  uint64_t flags = 0;
  uint64_t property = 0;
  int cluster_columns = 0;
  bool logs_all_columns = false;
  /// By `number`.
  std::vector<DictionaryColumn> columns;
  /// The object ids of its partitions and subpartitions, sorted.
  std::vector<uint64_t> partitions;
  /// The data object ids of it and of them.
  std::vector<uint32_t> segments;
};

/// One container's tables as of one SCN: the file that MINE_DICTIONARY names.
struct Dictionary {
  static constexpr uint64_t most_bytes = uint64_t{1} << 30;

  int64_t scn = 0;
  /// As in the headers of the database's logs.
  uint32_t incarnation = 0;
  uint32_t activation = 0;
  uint16_t container = 0;
  uint32_t container_uid = 0;
  /// Minutes ahead of UTC: DBTIMEZONE, unless that is a region; and the server's clock at the export.
  std::optional<int> database_zone;
  std::optional<int> server_zone;
  std::vector<std::string> schemas;
  /// By object id.
  std::map<uint32_t, DictionaryTable> tables;

  /// Throws if it is no dictionary, or is of a database whose logs cannot be read.
  static Dictionary parse(std::string_view text);
  /// `path` is empty if MINE_DICTIONARY is not set.
  static Dictionary load(const Path& path);

  /// Tells the container and its incarnation from every other.
  std::string identity() const;
  const DictionaryTable* find(uint64_t object) const;
};

}  // namespace adit::oracle

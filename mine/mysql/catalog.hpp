#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/mysql.hpp"
#include "mine/mysql/events.hpp"
#include "mine/mysql/rows.hpp"
#include "mine/mysql/statement.hpp"
#include "mine/source.hpp"

namespace adit::mysql {

struct LogStatus {
  /// The files' names, up to their numbers.
  std::string stem;
  int64_t end = 0;
  /// binlog_do_db and binlog_ignore_db, each with commas.
  std::string only;
  std::string ignored;
};

struct ListedTable {
  SourceTable table;
  bool transactional = true;
  uint64_t estimated_rows = 0;
};

/// Why a table cannot be captured, if that is so. `kind` is the catalogue's TABLE_TYPE.
SourceTable assess_table(const TableName& name, std::string_view kind, std::string_view engine,
                         bool made_by_adit);

std::string quoted_table(const TableName& name);

/// A connection for asking the server about itself. It changes nothing there.
class Catalog : public Connection {
 public:
  explicit Catalog(const DatabaseUrl& url);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  /// Tells this server from others. A file's own time tells its log from another on the same server.
  std::string fingerprint();
  /// Empty if this server has no such setting.
  std::string setting(const std::string& name);
  /// CURRENT_USER, as GRANT takes it.
  std::string account();

  LogStatus log_status();
  /// The size of each file, by its number.
  std::map<int64_t, int64_t> log_files();
  /// Throws a gap unless the log still has that position.
  void require_position(int64_t position);

  std::vector<std::string> schemas();
  /// All but the server's own.
  std::vector<ListedTable> tables() { return tables_where("table_schema NOT IN " + own_schemas); }
  std::optional<ListedTable> table(const TableName& name);
  /// Without ids; none if there is no such table.
  std::vector<Column> columns(const TableName& name);
  /// Whether a foreign key of the table changes its rows.
  bool has_cascade(const TableName& name);

  const binlog::CharsetFinder& charsets() const { return finder_; }
  std::string folded(std::string_view name) const;
  /// `sql_mode` is the one that it ran under.
  binlog::Statement statement_of(const binlog::Event& query, uint64_t* sql_mode = nullptr);

 private:
  static const std::string own_schemas;

  std::vector<ListedTable> tables_where(const std::string& condition);
  binlog::Charset& charset(uint32_t collation);
  std::vector<std::string> characters_after(const std::string& charset, std::string_view prefix);

  bool folds_names_;
  binlog::CharsetFinder finder_;
  std::map<std::string, binlog::Charset> charsets_;
  std::map<uint32_t, binlog::Charset*> collations_;
};

}  // namespace adit::mysql

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/database_url.hpp"
#include "change/table.hpp"

namespace adit::postgresql {

using Oid = uint32_t;
/// Values as text, with NULL as empty.
using Row = std::vector<std::string>;

/// A table, partition or view, as the catalogue has it now.
struct Relation {
  Oid oid = 0;
  TableName name;
  /// pg_class.relkind, relpersistence and relreplident.
  char kind = 'r';
  char persistence = 'p';
  char identity = 'd';
  Oid identity_index = 0;
  /// The top of its partition tree; otherwise itself.
  Oid root = 0;
  bool published = false;
  bool owned = false;
  bool readable = false;
  bool made_by_adit = false;
  bool has_virtual_column = false;
  /// Someone has given it a row filter or a column list in Adit's publication.
  bool filtered = false;
  /// Row security applies to Adit's role.
  bool hides_rows = false;
  uint32_t last_column = 0;

  std::string sql_name() const;
  /// Whether the log carries its changes, with whole old rows.
  bool ready() const { return published && !filtered && identity == 'f'; }
};

struct Relations {
  /// In the order of their names.
  std::vector<Relation> all;
  std::map<Oid, size_t> places;
  /// By root, the relations that hold its rows.
  std::map<Oid, std::vector<Relation>> leaves;

  const Relation* find(uint64_t oid) const;
  const std::vector<Relation>& leaves_of(uint64_t root) const;
};

/// An ordinary SQL connection to the source.
class Catalog {
 public:
  explicit Catalog(DatabaseUrl url);
  ~Catalog();

  /// Without `values`, `sql` may hold several statements, which then form one transaction.
  std::vector<Row> query(const std::string& sql, const std::vector<std::string>& values = {});
  /// The first value of the first row; empty if there is none.
  std::string value(const std::string& sql, const std::vector<std::string>& values = {});
  bool holds(const std::string& sql, const std::vector<std::string>& values = {}) {
    return value(sql, values) == "t";
  }
  /// Ends a transaction that has failed, if the connection is still there.
  void roll_back() noexcept;

  /// The server streams a commit once it is flushed, which is before other sessions can see it. So whoever
  /// reads the catalogue about the transaction that is being streamed first calls `await_streamed`.
  void set_streamed(uint32_t xid) { streamed_ = xid; }
  void await_streamed();

  Relations relations(const std::string& publication);
  /// The log's insert position.
  int64_t log_end();
  /// As in server_version_num.
  int version() const;
  const DatabaseUrl& url() const { return url_; }

 private:
  struct Session;

  DatabaseUrl url_;
  std::unique_ptr<Session> session_;
  uint32_t streamed_ = 0;
};

/// The name of a pipeline's slot, publication, schema and messages.
inline std::string object_name(const std::string& pipeline) {
  return "adit_" + pipeline;
}

/// A number from the catalogue; 0 for NULL.
int64_t number(std::string_view text);

int64_t parse_lsn(std::string_view text);
std::string format_lsn(int64_t position);

}  // namespace adit::postgresql

#include "apply/mysql/target.hpp"

#include <fmt/core.h>
#include <soci/session.h>

#include "apply/mysql/inserter.hpp"
#include "apply/mysql/reading.hpp"
#include "apply/mysql/session.hpp"
#include "apply/soci_target.hpp"
#include "base/checksum.hpp"
#include "base/text.hpp"

namespace adit::mysql {
namespace {

/// DDL that waits for a reader makes all later readers wait too, so it soon gives up and is tried again.
constexpr int lock_seconds = 10;

/// MariaDB adds a display width to an integer's name.
std::string without_width(std::string type) {
  if (const size_t name = type.find("int("); name != std::string::npos && !type.starts_with("enum"))
    type.erase(name + 3, type.find(')') - name - 2);
  return type;
}

class MysqlTarget : public SociTarget {
 public:
  explicit MysqlTarget(const DatabaseUrl& url)
      : SociTarget(url, unconnected_session()),
        connection_(url),
        loan_(session(), connection_),
        sender_(connection_),
        default_schema_(connection_.value("SELECT DATABASE()")) {
    connection_.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    connection_.execute(
        fmt::format("SET lock_wait_timeout = {0}, innodb_lock_wait_timeout = {0}", lock_seconds));
  }

  const std::string& default_schema() const override { return default_schema_; }

  int64_t execute(const std::string& sql, const std::vector<std::string>& values = {}) override {
    if (sql == "COMMIT" || sql == "ROLLBACK") return end_transaction(sql);
    get_ready(sql, values);
    return values.empty() ? connection_.execute(sql) : SociTarget::execute(sql, values);
  }

  Rows query(const std::string& sql, size_t width, const std::vector<std::string>& values = {}) override {
    get_ready(sql, values);
    return values.empty() ? connection_.query(sql) : SociTarget::query(sql, width, values);
  }

  int64_t run(const std::string& sql, const Reading& reading = {}) override {
    get_ready(sql, {});
    return run_reading(connection_, sql, reading);
  }

  /// Unlike START TRANSACTION, this also holds for what follows DDL.
  void begin() override { execute("SET autocommit = 0"); }

  void lock_schema() override {
    if (locks_schema_) return;
    locks_schema_ = take_lock("schema", lock_seconds);
    if (!locks_schema_)
      throw Error(Fault::Busy, "another session of Adit is changing tables in " + url().shown, "try again");
  }

  void claim(const std::string& pipeline) override {
    if (take_lock(pipeline, 0)) return;
    throw Error(Fault::Busy, "another apply of this pipeline is connected to " + url().shown,
                "stop it first, or give each apply its own target");
  }

  bool has_schema(const std::string& schema) override {
    return !query("SELECT 1 FROM information_schema.schemata WHERE schema_name = :1", 1, {schema}).empty();
  }

  std::map<std::string, std::string> columns_of(const TableName& table) override {
    std::map<std::string, std::string> columns;
    for (const auto& row : about(table, "column_name, column_type, character_set_name", "columns")) {
      const bool usual = row[2].empty() || row[2] == "utf8mb4";
      columns[lower(row[0])] = without_width(row[1]) + (usual ? "" : " character set " + row[2]);
    }
    return columns;
  }

  std::unique_ptr<Inserter> inserter(const Layout& layout) override {
    const Rows engine = about(layout.name, "engine", "tables");
    if (!engine.empty() && engine[0][0] != "InnoDB") {
      const std::string name = dialect().sql_name(layout.name);
      throw Error(
          Fault::StageTable,
          fmt::format("{} is no InnoDB table, so its rows might not commit with apply's position", name),
          fmt::format("run ALTER TABLE {} ENGINE = InnoDB", name));
    }
    return make_inserter(sender_, layout, dialect());
  }

  void await_rows() override { sender_.finish(); }

 private:
  Error translate(const soci::soci_error& error) override {
    return statement_error(url(), mysql_errno(connection_.handle()), error.get_error_message());
  }

  void get_ready(const std::string& sql, const std::vector<std::string>& values) {
    sender_.finish();
    size_t bytes = sql.size() + 1;
    for (const std::string& value : values) bytes += value.size() + std::ranges::count(value, '\'');
    sender_.require_room(bytes, "a statement");
  }

  int64_t end_transaction(const std::string& sql) {
    sql == "COMMIT" ? sender_.finish() : sender_.abandon();
    connection_.execute(sql);
    connection_.execute("SET autocommit = 1");
    if (std::exchange(locks_schema_, false))
      connection_.execute(fmt::format("DO RELEASE_LOCK('{}')", lock_name("schema")));
    return 0;
  }

  /// Such a lock belongs to the whole server.
  std::string lock_name(const std::string& what) const {
    return fmt::format("adit {:016x}", checksum(default_schema_ + " " + what));
  }

  bool take_lock(const std::string& what, int seconds) {
    return query(fmt::format("SELECT GET_LOCK('{}', {})", lock_name(what), seconds), 1).at(0).at(0) == "1";
  }

  Rows about(const TableName& table, const char* facts, const char* view) {
    return query(
        fmt::format("SELECT {} FROM information_schema.{} WHERE table_schema = {} AND table_name = {}", facts,
                    view, enquote(table.schema.empty() ? default_schema_ : table.schema, '\''),
                    enquote(table.table, '\'')),
        0);
  }

  Connection connection_;
  Loan loan_;
  Sender sender_;
  std::string default_schema_;
  bool locks_schema_ = false;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseUrl& url) {
  return std::make_unique<MysqlTarget>(url);
}

}  // namespace adit::mysql

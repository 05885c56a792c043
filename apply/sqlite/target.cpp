#include "apply/sqlite/target.hpp"

#include <soci/session.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include <algorithm>

#include "apply/soci_target.hpp"
#include "apply/sqlite/inserter.hpp"
#include "apply/sqlite/reading.hpp"
#include "base/sqlite.hpp"
#include "base/text.hpp"

namespace adit::sqlite {
namespace {

Error error_from(const DatabaseUrl& url, const soci::soci_error& error) {
  const auto* refusal = dynamic_cast<const soci::sqlite3_soci_error*>(&error);
  const std::string message = error.get_error_message();
  const size_t label = message.find(": ");  // SOCI begins with the name of its own function.
  return error_for(url.address, refusal != nullptr ? refusal->result() : SQLITE_ERROR,
                   label == std::string::npos ? message : message.substr(label + 2));
}

std::unique_ptr<soci::session> connect(const DatabaseUrl& url) {
  // As a URI, since SOCI splits its connection string at spaces and equals signs.
  try {
    return std::make_unique<soci::session>(soci::sqlite3,
                                           "timeout=5 db=file:" + percent_encoded(url.address));
  } catch (const soci::soci_error& error) {
    throw error_from(url, error);
  }
}

class SqliteTarget : public SociTarget {
 public:
  explicit SqliteTarget(const DatabaseUrl& url) : SociTarget(url, connect(url)), inserts_(handle()) {
    // In WAL mode ETL queries and apply do not wait for each other. A database in use keeps its own mode.
    if (query("SELECT name FROM sqlite_schema LIMIT 1", 1).empty()) query("PRAGMA journal_mode = WAL", 1);
    execute("PRAGMA synchronous = EXTRA");
  }

  const std::string& default_schema() const override {
    static const std::string main = "main";
    return main;
  }

  int64_t run(const std::string& sql, const Reading& reading = {}) override {
    return run_reading(handle(), sql, reading);
  }

  /// There is one writer at a time, which is all that locking and claiming need.
  void begin() override { execute("BEGIN IMMEDIATE"); }
  void lock_schema() override {}
  void claim(const std::string& /*pipeline*/) override {}

  bool has_schema(const std::string& /*schema*/) override { return true; }

  std::map<std::string, std::string> columns_of(const TableName& table) override {
    std::map<std::string, std::string> columns;
    for (const auto& row : query("SELECT name, type FROM pragma_table_info(:1)", 2, {table.table}))
      columns[lower(row[0])] = upper(row[1]);
    return columns;
  }

  std::unique_ptr<Inserter> inserter(const Layout& layout) override {
    return inserts_.inserter(layout, dialect());
  }

  void await_rows() override { inserts_.await(); }

  /// A trigger's RAISE(ROLLBACK) has done it already.
  void roll_back() override {
    if (sqlite_api::sqlite3_get_autocommit(handle()) == 0) Target::roll_back();
    wake_triggers();
  }

  /// SQLite can turn off all triggers but the temporary ones, so those of capture get temporary doubles.
  bool silence_triggers(const TableName& table) override {
    const Rows triggers = query(
        "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = :1 COLLATE NOCASE ORDER "
        "BY rowid",
        2, {table.table});
    const auto captures = [](const std::vector<std::string>& trigger) {
      return trigger[0].starts_with("adit_");
    };
    if (std::ranges::all_of(triggers, captures)) return true;
    silenced_ = true;
    sqlite_api::sqlite3_db_config(handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    for (const auto& trigger : triggers) {
      if (!captures(trigger)) continue;
      run("CREATE TEMPORARY" + trigger[1].substr(std::string_view("CREATE").size()));
      doubles_.push_back(trigger[0]);
    }
    return true;
  }

  void wake_triggers() override {
    if (!std::exchange(silenced_, false)) return;
    for (const std::string& name : std::exchange(doubles_, {}))
      run("DROP TRIGGER IF EXISTS temp." + enquote(name, '"'));
    sqlite_api::sqlite3_db_config(handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 1, nullptr);
  }

 private:
  sqlite_api::sqlite3* handle() {
    return static_cast<soci::sqlite3_session_backend*>(session().get_backend())->conn_;
  }

  Error translate(const soci::soci_error& error) override { return error_from(url(), error); }

  BulkInserts inserts_;
  bool silenced_ = false;
  std::vector<std::string> doubles_;
};

}  // namespace

std::unique_ptr<Target> make_target(const DatabaseUrl& url) {
  return std::make_unique<SqliteTarget>(url);
}

}  // namespace adit::sqlite

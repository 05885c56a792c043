#include "mine/sqlite/local.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "mine/sqlite/install.hpp"

namespace adit::sqlite {
namespace {

constexpr Milliseconds local_lock_wait{30'000};

/// While it lives, a statement that would end the transaction is refused: the journal's rows would stay.
class CommitBan {
 public:
  explicit CommitBan(Database& database) : database_(database) {
    const auto judge = [](void* /*context*/, int action, const char*, const char*, const char*, const char*) {
      return action == SQLITE_TRANSACTION ? SQLITE_DENY : SQLITE_OK;
    };
    sqlite3_set_authorizer(database.handle(), judge, nullptr);
  }
  CommitBan(const CommitBan&) = delete;
  CommitBan& operator=(const CommitBan&) = delete;
  ~CommitBan() { sqlite3_set_authorizer(database_.handle(), nullptr, nullptr); }

 private:
  Database& database_;
};

}  // namespace

int64_t execute_local(Database& database, const Names& names, const std::string& sql) {
  Installer installer(database, names);
  int64_t changed = 0;
  installer.write(local_lock_wait, [&] {
    const std::string last =
        installer.has_journal() ? database.query("SELECT max(id) FROM " + names.journal).at(0).at(0) : "";
    {
      const CommitBan ban(database);
      database.execute(sql);
    }
    changed = sqlite3_changes64(database.handle());
    if (!last.empty()) database.execute(fmt::format("DELETE FROM {} WHERE id > {}", names.journal, last));
  });
  return changed;
}

}  // namespace adit::sqlite

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/database.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {

// A throw-away server on a free loopback port, with a row binlog of full images and full metadata: the one in
// the folder that ADIT_TEST_MYSQL_BIN names, or else Debian's MariaDB. It dies with the test program. The
// user `root` needs no password.
class MysqlServer {
 public:
  // Creates and starts it. Each setting is `name=value`, and overrides the kit's own.
  explicit MysqlServer(std::vector<std::string> settings = {});

  // The servers of all cases that neither stop them nor need other settings, started on first use. Targets
  // have their own, since a stage table has its source table's database and name.
  static MysqlServer& shared();
  static MysqlServer& shared_for_targets();

  // Whether the servers are MariaDB's rather than MySQL's.
  static bool is_mariadb();

  // A connection to a new, empty database. That is dropped with it, as is any that was made through SQL.
  std::unique_ptr<Database> create_database();

  // `login` is `user` or `user:password`.
  std::string url(const std::string& database, const std::string& login = "root") const;

  int port() const { return port_; }
  std::filesystem::path socket() const { return folder_.path() / "socket"; }
  // It holds the binlog too, as `binlog.000001` and so on.
  std::filesystem::path data_folder() const { return folder_.path() / "data"; }

  // Shuts down cleanly.
  void stop() { process_->stop(SIGTERM); }

  // Ends the server at once, so that the next start has to recover.
  void crash() { process_->stop(SIGKILL); }

  // Starts again on the same port, and returns once connections are accepted.
  void start();

  // Takes a cold backup of the server, or goes back to it. Either stops and starts the server.
  void back_up() { copy_while_stopped("data", "backup"); }
  void restore() { copy_while_stopped("backup", "data"); }

 private:
  bool try_to_start();
  void copy_while_stopped(const std::string& from, const std::string& to);

  TempFolder folder_;
  std::vector<std::string> settings_;
  int number_;
  int port_ = 0;
  int databases_ = 0;
  std::optional<Process> process_;
};

}  // namespace adit::test

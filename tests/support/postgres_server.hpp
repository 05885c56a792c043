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

// A throw-away PostgreSQL cluster on a free loopback port, ready for logical decoding. It runs as the test's
// user, or as `nobody` if that is root, and dies with the test program even if that is killed.
// The role `postgres` needs no password; any other does.
class PostgresServer {
 public:
  // Creates and starts it. Each setting is `name=value`, and overrides the kit's own.
  explicit PostgresServer(const std::vector<std::string>& settings = {});

  // The server of all cases that neither stop it nor need other settings. Started on first use.
  static PostgresServer& shared();

  // A connection to a new, empty database, which is dropped with it.
  std::unique_ptr<Database> create_database();

  // `login` is `role` or `role:password`.
  std::string url(const std::string& database, const std::string& login = "postgres") const;

  // Shuts down cleanly.
  void stop();

  // Ends every server process at once, so that the next start has to recover from the WAL.
  void crash();

  // Starts again on the same port, and returns once connections are accepted.
  void start();

  // Takes a cold backup of the cluster, or goes back to it. Either stops and starts the server.
  void back_up();
  void restore();

 private:
  Command command(std::vector<std::string> words) const;
  std::filesystem::path data_folder() const { return folder_.path() / "data"; }
  bool try_to_start();
  void copy_while_stopped(const std::string& from, const std::string& to);

  TempFolder folder_;
  std::optional<Account> account_;
  int port_ = 0;
  int databases_ = 0;
  std::optional<Process> process_;
};

}  // namespace adit::test

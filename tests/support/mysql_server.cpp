#include "tests/support/mysql_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/mysql_client.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

int mysql_servers_made = 0;

std::filesystem::path mysql_daemon() {
  const char* chosen = std::getenv("ADIT_TEST_MYSQL_BIN");
  if (chosen == nullptr || *chosen == '\0') return "/usr/sbin/mariadbd";
  const auto folder = std::filesystem::absolute(chosen);
  return exists(folder / "mariadbd") ? folder / "mariadbd" : folder / "mysqld";
}

// Nothing is synced, so the server survives its own crash, though not the machine's.
std::vector<std::string> mysql_words(const std::filesystem::path& data) {
  std::vector<std::string> words = {mysql_daemon(),
                                    "--no-defaults",
                                    "--datadir=" + data.string(),
                                    "--tmpdir=" + data.parent_path().string(),
                                    "--innodb-buffer-pool-size=64M",
                                    "--innodb-flush-method=nosync",
                                    "--innodb-flush-log-at-trx-commit=2",
                                    "--innodb-use-native-aio=0",
                                    "--innodb-doublewrite=0",
                                    "--innodb-buffer-pool-load-at-startup=0",
                                    "--innodb-buffer-pool-dump-at-shutdown=0",
                                    "--performance-schema=0",
                                    "--character-set-server=utf8mb4"};
  if (geteuid() == 0) words.emplace_back("--user=root");
  if (MysqlServer::is_mariadb()) {
    words.insert(words.end(), {"--innodb-log-file-size=16M", "--debug-no-sync"});
  } else {
    words.insert(words.end(), {"--innodb-redo-log-capacity=32M", "--loose-mysqlx=0"});
  }
  return words;
}

void initialise_mysql(const std::filesystem::path& data) {
  Command command{.words = mysql_words(data)};
  command.words.emplace_back(MysqlServer::is_mariadb() ? "--bootstrap" : "--initialize-insecure");
  if (MysqlServer::is_mariadb()) {
    const auto share = mysql_daemon().parent_path().parent_path() / "share";
    const std::string stem = exists(share / "mariadb/mariadb_system_tables.sql")
                                 ? share / "mariadb/mariadb_system_tables"
                                 : share / "mysql/mysql_system_tables";
    command.input = "CREATE DATABASE mysql;\nUSE mysql;\nSET @auth_root_socket = NULL;\n" +
                    read_file(stem + ".sql") + read_file(stem + "_data.sql");
  }
  create_directories(data);
  run_or_throw(command);
  std::filesystem::remove(data / "auto.cnf");  // Each copy makes a UUID of its own.
}

// Making the system tables takes seconds, so it is done once for each server program, in the build folder.
std::filesystem::path fresh_mysql_data() {
  const auto home = adit_program().parent_path() / "test_servers";
  create_directories(home);
  const Descriptor lock(open(home.c_str(), O_RDONLY | O_CLOEXEC), "open");
  flock(lock.get(), LOCK_EX);
  auto data = home / fmt::format("{}_{}", mysql_daemon().filename().string(), file_size(mysql_daemon()));
  if (!exists(data)) {
    remove_all(home / "draft");
    initialise_mysql(home / "draft");
    rename(home / "draft", data);
  }
  return data;
}

}  // namespace

MysqlServer::MysqlServer(std::vector<std::string> settings)
    : settings_(std::move(settings)), number_(++mysql_servers_made) {
  run_or_throw({.words = {"/bin/cp", "-r", "--sparse=always", fresh_mysql_data(), data_folder()}});
  // Another program may take the port between the probe and the start.
  for (int attempt = 0; attempt < 3; ++attempt) {
    port_ = free_port();
    if (try_to_start()) return;
  }
  throw std::runtime_error("the MySQL server did not start:\n" + process_->output());
}

MysqlServer& MysqlServer::shared() {
  static MysqlServer server;
  return server;
}

MysqlServer& MysqlServer::shared_for_targets() {
  static MysqlServer server;
  return server;
}

bool MysqlServer::is_mariadb() {
  return mysql_daemon().filename() == "mariadbd";
}

std::unique_ptr<Database> MysqlServer::create_database() {
  const std::string stem = fmt::format("test{}_", number_);
  const std::string name = stem + std::to_string(++databases_);
  open_mysql(port_, "mysql")->execute("CREATE DATABASE " + name);
  return open_mysql(port_, name, stem);
}

std::string MysqlServer::url(const std::string& database, const std::string& login) const {
  return fmt::format("mysql://{}@127.0.0.1:{}/{}", login, port_, database);
}

void MysqlServer::start() {
  if (!try_to_start())
    throw std::runtime_error("the MySQL server did not start again:\n" + process_->output());
}

// Readiness is read from the server's own log, because a connection could reach whoever took the port.
bool MysqlServer::try_to_start() {
  std::vector<std::string> words = mysql_words(data_folder());
  words.insert(words.end(),
               {"--bind-address=127.0.0.1", fmt::format("--port={}", port_), "--socket=" + socket().string(),
                fmt::format("--server-id={}", number_), "--log-bin=binlog", "--sync-binlog=0",
                "--loose-binlog-format=ROW", "--binlog-row-image=FULL", "--binlog-row-metadata=FULL"});
  for (const std::string& setting : settings_) words.push_back("--" + setting);
  process_.emplace(Command{.words = words, .folder = folder_.path()});
  wait_until("the MySQL server is ready", [this] {
    return !process_->running() || process_->output() == Containing{"ready for connections"};
  });
  return process_->running();
}

void MysqlServer::copy_while_stopped(const std::string& from, const std::string& to) {
  stop();
  replace_with_copy(folder_.path() / from, folder_.path() / to);
  start();
}

}  // namespace adit::test

#include "tests/support/postgres_server.hpp"

#include <fmt/core.h>
#include <pwd.h>

#include <stdexcept>
#include <utility>

#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/postgres_client.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

// With fsync off, the server still survives its own crash, though not the machine's.
constexpr const char* configuration = R"(
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
dynamic_shared_memory_type = mmap
shared_buffers = 32MB
fsync = off
autovacuum = off
wal_level = logical
max_replication_slots = 50
max_prepared_transactions = 5
timezone = UTC
)";

constexpr const char* access_rules = R"(
host all,replication postgres 127.0.0.1/32 trust
host all all 127.0.0.1/32 scram-sha-256
)";

// PostgreSQL refuses to run as root.
std::optional<Account> server_account() {
  if (geteuid() != 0) return std::nullopt;
  const passwd* nobody = getpwnam("nobody");
  if (nobody == nullptr) throw std::runtime_error("there is no user `nobody` to run PostgreSQL as");
  return Account{nobody->pw_uid, nobody->pw_gid};
}

}  // namespace

PostgresServer::PostgresServer(const std::vector<std::string>& settings) : account_(server_account()) {
  if (account_ && chown(folder_.path().c_str(), account_->user, account_->group) != 0) {
    throw std::system_error(errno, std::generic_category(), folder_.path().string());
  }
  run_or_throw(command({postgres_program("initdb"), "--no-sync", "--username=postgres", "--encoding=UTF8",
                        "--locale=C", "--wal-segsize=1", data_folder()}));
  std::string lines = configuration;
  if (std::stoi(read_file(data_folder() / "PG_VERSION")) >= 18)
    lines += "max_active_replication_origins = 50\n";
  for (const auto& setting : settings) lines += setting + '\n';
  write_file(data_folder() / "postgresql.conf", lines);
  write_file(data_folder() / "pg_hba.conf", access_rules);
  // Another program may take the port between the probe and the start.
  for (int attempt = 0; attempt < 3; ++attempt) {
    port_ = free_port();
    if (try_to_start()) return;
  }
  throw std::runtime_error("PostgreSQL did not start:\n" + process_->output());
}

PostgresServer& PostgresServer::shared() {
  static PostgresServer server;
  return server;
}

std::unique_ptr<Database> PostgresServer::create_database() {
  const std::string name = fmt::format("test_{}", ++databases_);
  open_postgres(url("postgres"))->execute("CREATE DATABASE " + name);
  return open_postgres(url(name), AtTheEnd::drop_database);
}

std::string PostgresServer::url(const std::string& database, const std::string& login) const {
  return fmt::format("postgresql://{}@127.0.0.1:{}/{}", login, port_, database);
}

void PostgresServer::stop() {
  process_->stop(SIGINT);
}

void PostgresServer::crash() {
  process_->stop(SIGQUIT);
}

void PostgresServer::start() {
  if (!try_to_start()) throw std::runtime_error("PostgreSQL did not start again:\n" + process_->output());
}

void PostgresServer::back_up() {
  copy_while_stopped("data", "backup");
}

void PostgresServer::restore() {
  copy_while_stopped("backup", "data");
}

Command PostgresServer::command(std::vector<std::string> words) const {
  return {.words = std::move(words),
          .folder = folder_.path(),
          .environment = {"LC_ALL=C"},
          .account = account_,
          .last_signal = SIGQUIT};
}

// Readiness is read from the server's own log, because a connection could reach whoever took the port.
bool PostgresServer::try_to_start() {
  process_.emplace(command({postgres_program("postgres"), "-D", data_folder(), "-p", std::to_string(port_)}));
  wait_until("PostgreSQL is ready", [this] {
    return !process_->running() || process_->output() == Containing{"is ready to accept connections"};
  });
  return process_->running();
}

// The server's own user makes the copy, so that it owns the files.
void PostgresServer::copy_while_stopped(const std::string& from, const std::string& to) {
  stop();
  std::filesystem::remove_all(folder_.path() / to);
  run_or_throw(command({"/bin/cp", "-a", from, to}));
  start();
}

}  // namespace adit::test

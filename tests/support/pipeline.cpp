#include "tests/support/pipeline.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "tests/support/csv.hpp"
#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/mysql_server.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/sqlite_client.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

std::unique_ptr<Database> create_database(const Endpoint& endpoint, const std::filesystem::path& sqlite_file,
                                          MysqlServer& (*shared_mysql)()) {
  if (endpoint.engine == Engine::mysql)
    return (endpoint.mysql_server != nullptr ? *endpoint.mysql_server : shared_mysql()).create_database();
  if (endpoint.engine == Engine::sqlite) return open_sqlite(sqlite_file);
  return (endpoint.server != nullptr ? *endpoint.server : PostgresServer::shared()).create_database();
}

const char* name_of(Engine engine) {
  return engine == Engine::sqlite ? "SQLite" : engine == Engine::mysql ? "MySQL" : "PostgreSQL";
}

}  // namespace

Route each_of(std::initializer_list<Engine> sources, std::initializer_list<Engine> targets, bool only_alike) {
  Route chosen{*sources.begin(), *targets.begin()};
  for (const Engine source : sources) {
    for (const Engine target : targets) {
      if (only_alike && source != target) continue;
      const std::string name = fmt::format("{} to {}", name_of(source), name_of(target));
      SUBCASE(name.c_str()) {
        chosen = {source, target};
      }
    }
  }
  return chosen;
}

Route each_route() {
  return each_of({Engine::sqlite, Engine::postgres}, {Engine::sqlite, Engine::postgres},
                 std::getenv("ADIT_TEST_LIKE_PAIRS") != nullptr);
}

Route each_source(Engine target) {
  return each_of({Engine::sqlite, Engine::postgres}, {target});
}

Route each_target(Engine source) {
  return each_of({source}, {Engine::sqlite, Engine::postgres});
}

Pipeline::Pipeline(const Route& route)
    : source_(create_database(route.source, path("source.db"), MysqlServer::shared)),
      target_(create_database(route.target, path("target.db"), MysqlServer::shared_for_targets)),
      schema_(source_->default_schema()) {
  write_file(ddc_file(), fmt::format("SET MINE_DATABASE {}\nSET APPLY_DATABASE {}\nSET CSV_DIR csv\n",
                                     quote_text(source_->url()), quote_text(target_->url())));
  if (std::getenv("ADIT_TEST_WAL_ENGINE") != nullptr) adit("SET MINE_ENGINE WAL");
}

// Daemons are not the test's children, so a case that fails half way would leave them behind.
Pipeline::~Pipeline() {
  try {
    try_adit("SHUTDOWN ALL");
  } catch (const std::exception& error) {
    FAIL_CHECK(error.what());
  }
}

std::vector<std::filesystem::path> Pipeline::trail_files() const {
  return list_folder(data_dir() / "trail/streams/cdc", ".fcd");
}

Command Pipeline::command(const std::vector<std::string>& arguments) const {
  Command command{.words = {adit_program()}, .folder = folder_.path()};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  return command;
}

Command Pipeline::script_command(const std::string& script) const {
  Command reading = command();
  reading.input = replace_all(script, "$schema", schema_) + "\n";
  return reading;
}

std::string Pipeline::adit(const std::string& script) const {
  return run_or_throw(script_command(script));
}

Outcome Pipeline::try_adit(const std::string& script) const {
  return run(script_command(script));
}

std::unique_ptr<Process> Pipeline::start(const std::string& process,
                                         std::vector<std::string> environment) const {
  Command starting = command({"START", process});
  starting.environment = std::move(environment);
  auto started = std::make_unique<Process>(starting);
  wait_until(process + " is running", [&] { return !started->running() || is_running(process); });
  return started;
}

bool Pipeline::is_running(const std::string& process) const {
  return "\n" + adit("LIST STATUS") == Containing{"\n" + process + " IS running"};
}

void Pipeline::capture(const std::string& schema) {
  if (!schema.empty()) schema_ = schema;
  replay_check_.emplace(*source_, schema_);
  adit("PREPARE SCHEMA $schema");
}

Lines Pipeline::replay() {
  Lines faults = replay_check_.value().check_stage_tables(*target_);
  for (auto& fault : replay_check_->check_csv_files(csv_dir())) faults.push_back(std::move(fault));
  return faults;
}

std::string Pipeline::stage_table(const std::string& table) {
  std::string found = find_stage_table(*target_, {schema_, table});
  if (found.empty()) throw std::runtime_error("adit_columns does not list " + schema_ + "." + table);
  return found;
}

Lines Pipeline::stage_rows(const std::string& table, const std::string& columns) {
  return target_->lines(
      fmt::format("SELECT {} FROM {} ORDER BY commit_scn, change_seq", columns, stage_table(table)));
}

std::int64_t Pipeline::stage_count(const std::string& table) {
  const TableName listing{target_->default_schema(), "adit_columns"};
  const auto tables = target_->tables(listing.schema);
  if (std::find(tables.begin(), tables.end(), listing) == tables.end()) return 0;
  const std::string found = find_stage_table(*target_, {schema_, table});
  return found.empty() ? 0 : target_->number("SELECT count(*) FROM " + found);
}

void Pipeline::wait_for_stage_rows(const std::string& table, std::int64_t count) {
  wait_until(fmt::format("the stage table of {} has {} rows", table, count),
             [&] { return stage_count(table) >= count; });
}

Lines Pipeline::csv_rows(const std::string& table, const std::vector<std::string>& columns) const {
  const Result all = read_csv_folder(csv_folder(csv_dir(), {schema_, table}));
  Lines lines;
  for (const Row& record : all.rows) {
    Row chosen;
    for (const auto& column : columns) chosen.push_back(record[all.index_of(column)]);
    lines.push_back(spell_row(chosen));
  }
  return lines;
}

}  // namespace adit::test

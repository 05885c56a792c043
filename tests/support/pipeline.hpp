#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/database.hpp"
#include "tests/support/process.hpp"
#include "tests/support/replay_check.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {

class MysqlServer;
class PostgresServer;

// Which kind of database one end of a pipeline is, and on which server.
struct Endpoint {
  Endpoint(Engine its_engine) : engine(its_engine) {}  // on a shared server
  Endpoint(PostgresServer& its_server) : engine(Engine::postgres), server(&its_server) {}
  Endpoint(MysqlServer& its_server) : engine(Engine::mysql), mysql_server(&its_server) {}

  Engine engine;
  PostgresServer* server = nullptr;
  MysqlServer* mysql_server = nullptr;
};

struct Route {
  Endpoint source;
  Endpoint target;
};

inline const Route sqlite_to_sqlite{Engine::sqlite, Engine::sqlite};
inline const Route postgres_to_sqlite{Engine::postgres, Engine::sqlite};

// Each runs the calling test case once for every choice, as doctest subcases. Call one of them, once.
Route each_of(std::initializer_list<Engine> sources, std::initializer_list<Engine> targets,
              bool only_alike = false);
// These choose between SQLite and PostgreSQL.
Route each_route();
Route each_source(Engine target = Engine::sqlite);
Route each_target(Engine source = Engine::sqlite);

// A folder with the DDC file `adit.ddc`, which names an empty source, an empty target and a CSV folder.
// SQLite databases are `source.db` and `target.db` in that folder. A bare table name means a table of
// `schema()`.
class Pipeline {
 public:
  explicit Pipeline(const Route& route);
  ~Pipeline();

  Database& source() { return *source_; }
  Database& target() { return *target_; }

  std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }
  std::filesystem::path ddc_file() const { return path("adit.ddc"); }
  std::filesystem::path data_dir() const { return path("adit.adit"); }
  std::filesystem::path csv_dir() const { return path("csv"); }
  std::vector<std::filesystem::path> trail_files() const;

  // The source schema that `capture` was given; until then, the default one.
  const std::string& schema() const { return schema_; }

  // The program with these arguments, to be run in the pipeline's folder.
  Command command(const std::vector<std::string>& arguments = {}) const;

  // Runs console commands, one a line, in which `$schema` stands for `schema()`. `adit` returns the standard
  // output, and throws unless the status is 0.
  std::string adit(const std::string& script) const;
  Outcome try_adit(const std::string& script) const;

  // `START MINE` or `START APPLY`, in a process of its own; returns once LIST STATUS shows it, or it has
  // ended.
  std::unique_ptr<Process> start(const std::string& process, std::vector<std::string> environment = {}) const;

  // Whether LIST STATUS shows MINE or APPLY as running.
  bool is_running(const std::string& process) const;

  // Takes the snapshot for `replay`, then prepares the schema (the default one, if none is given).
  void capture(const std::string& schema = {});

  // Runs the replay check on the stage tables and the CSV files, and returns the faults.
  Lines replay();

  // The stage table of a source table, as it is written in SQL. Throws if adit_columns lists none.
  std::string stage_table(const std::string& table);

  // Those columns of that stage table, in the order of the changes.
  Lines stage_rows(const std::string& table, const std::string& columns);

  // How many rows that stage table has; 0 until apply has made it.
  std::int64_t stage_count(const std::string& table);

  // Waits until that stage table has at least `count` rows.
  void wait_for_stage_rows(const std::string& table, std::int64_t count);

  // Those columns of the table's finished CSV files.
  Lines csv_rows(const std::string& table, const std::vector<std::string>& columns) const;

 private:
  Command script_command(const std::string& script) const;

  TempFolder folder_;
  std::unique_ptr<Database> source_;
  std::unique_ptr<Database> target_;
  std::string schema_;
  std::optional<ReplayCheck> replay_check_;
};

}  // namespace adit::test

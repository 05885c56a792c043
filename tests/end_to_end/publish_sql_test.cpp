// The messages of FORMAT SQL are run on a second database, which must then equal the source.
#include <algorithm>

#include "tests/end_to_end/messages.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/workload.hpp"

namespace adit::test {
namespace {

Lines sorted_rows_of(Database& database, const TableName& table) {
  const Result result = database.read_table(table);
  Lines lines;
  for (const Row& row : result.rows) {
    std::string& line = lines.emplace_back();
    for (size_t index = 0; index < row.size(); ++index)
      line += fmt::format("{}={}:{} ", result.columns[index].name, static_cast<int>(row[index].kind),
                          row[index].text);
  }
  std::ranges::sort(lines);
  return lines;
}

// The pipeline's target begins as a copy of its source.
void check_sql_replay(Pipeline& pipeline, const std::string& schema, const std::function<void()>& change) {
  static const NatsServer server;
  static int subjects = 0;
  const std::string subject = fmt::format("sql{}", ++subjects);
  std::string ddc = fmt::format("SET MINE_DATABASE {}\nPREPARE SCHEMA {}\n", pipeline.source().url(), schema);
  for (const TableName& table : pipeline.source().tables(schema)) {
    for (const char* format : {"SQL", "JSON", "DEBEZIUM"})
      ddc += fmt::format("PUBLISH TABLE {} TO {}/{}.{} FORMAT {}\n", table.quoted(), server.url(), subject,
                         format, format);
  }
  write_file(pipeline.ddc_file(), ddc);
  pipeline.adit("SYNC");
  change();
  pipeline.adit("SYNC");

  const NatsClient client(server.url());
  const Lines statements = bodies_of(client.messages(subject + ".SQL"));
  // Meanwhile, the other formats have had the same awkward values, and must still be JSON.
  CHECK(members_of(bodies_of(client.messages(subject + ".JSON")), {"/operation"}).size() ==
        statements.size());
  CHECK(members_of(bodies_of(client.messages(subject + ".DEBEZIUM")), {"/op"}).size() >= statements.size());
  REQUIRE_FALSE(statements.empty());
  for (const std::string& statement : statements) pipeline.target().execute(statement + " SELECT 1");
  for (const TableName& table : pipeline.source().tables(schema)) {
    if (table.name.starts_with("adit_")) continue;
    INFO(table.name);
    CHECK(sorted_rows_of(pipeline.target(), table) == sorted_rows_of(pipeline.source(), table));
  }
}

TEST_CASE("SQL messages replay PostgreSQL's awkward names, values and rows exactly") {
  for (const char* scenario : {"awkward_identifiers", "awkward_text", "every_type", "keyless_duplicates",
                               "numeric_extremes", "toast_unchanged"}) {
    INFO(std::string(scenario));
    const auto folder = source_folder() / "tests/scenarios" / scenario;
    Pipeline pipeline({Engine::postgres, Engine::postgres});
    pipeline.source().run_file(folder / "setup.sql");
    pipeline.target().run_file(folder / "setup.sql");
    check_sql_replay(pipeline, "app", [&] { pipeline.source().run_file(folder / "changes.sql"); });
  }
}

TEST_CASE("SQL messages replay a seeded workload and its schema changes") {
  const Route route = each_source();
  Pipeline pipeline({route.source, route.source});
  const bool sqlite = route.source.engine == Engine::sqlite;
  for (Database* database : {&pipeline.source(), &pipeline.target()}) {
    database->execute(
        fmt::format(R"(CREATE TABLE keyed (id bigint PRIMARY KEY, "it's" text, ratio float8, old int);
                                     CREATE TABLE heap (n int, odd {}))",
                    sqlite ? "COLLATE NOCASE" : "numeric"));
  }
  check_sql_replay(pipeline, pipeline.source().default_schema(), [&] {
    Database& source = pipeline.source();
    Workload({"INSERT INTO keyed VALUES ($serial, 'a''; --\\\r\n$pick', $pick / 7.0, NULL)",
              "UPDATE keyed SET ratio = ratio / 3, \"it's\" = NULL WHERE id % 5 = $pick % 5",
              "UPDATE keyed SET id = -id WHERE id % 7 = $pick % 7",
              "DELETE FROM keyed WHERE id % 11 = $pick % 11"},
             1)
        .run(source, 40);
    source.execute(
        sqlite
            ? "INSERT INTO heap VALUES (1, 1), (1, 1.0), (1, 'a'), (1, 'A'), (1, x'41'), (1, NULL), (1, 'A');"
              "UPDATE heap SET n = 2 WHERE rowid IN (2, 4, 6)"
            : "INSERT INTO heap VALUES (1, 1.5), (1, 1.50), (1, 1.50); UPDATE heap SET n = 2 WHERE ctid = "
              "'(0,2)';"
              "ALTER TABLE keyed DROP old, ALTER id TYPE numeric");
    source.execute(
        R"(ALTER TABLE keyed ADD colour text DEFAULT 'it''s red'; ALTER TABLE keyed RENAME ratio TO "Share";
                      ALTER TABLE heap RENAME TO pile)");
    pipeline.adit("SYNC\nEXCLUDE COLUMN keyed.colour\nSYNC");
    source.execute("ALTER TABLE keyed DROP colour");
    pipeline.adit("SYNC");
    source.execute(sqlite ? "ALTER TABLE keyed ADD colour DEFAULT 5; ALTER TABLE pile ADD raw DEFAULT x'01';"
                            "ALTER TABLE pile ADD five DEFAULT 5"
                          : "ALTER TABLE keyed ADD colour text");
    pipeline.adit("SYNC\nINCLUDE COLUMN keyed.colour\nRELOAD TABLE keyed\nSYNC");
    source.execute(
        "INSERT INTO keyed (id, \"Share\", colour) VALUES (1, 0.1, 'blue'); INSERT INTO pile (n, odd) VALUES "
        "(3, 3)");
  });
}

}  // namespace
}  // namespace adit::test

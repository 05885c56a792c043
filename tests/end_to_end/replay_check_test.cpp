// The checker's own tests. The stage tables here are written by the test, so Adit takes no part.
#include "tests/support/replay_check.hpp"

#include <doctest/doctest.h>

#include "tests/support/csv.hpp"
#include "tests/support/files.hpp"
#include "tests/support/pipeline.hpp"

namespace adit::test {
namespace {

// A keyless source table that goes through five changes, and a stage table that holds them faithfully.
struct Staged {
  explicit Staged(Engine engine) : pipeline({engine, engine}) {
    const std::string schema = pipeline.schema();
    pipeline.source().execute(R"(
      CREATE TABLE t (n integer, note text);
      INSERT INTO t VALUES (1, 'one'), (2, NULL), (2, NULL))");
    check.emplace(pipeline.source(), schema);
    pipeline.source().execute(R"(
      DELETE FROM t;
      INSERT INTO t VALUES (1, 'uno'), (2, NULL), (3, ''))");
    pipeline.target().execute(replace_all(R"(
      CREATE TABLE adit_columns (source_schema text, source_table text, source_column text,
                                 stage_schema text, stage_table text, old_column text, new_column text);
      INSERT INTO adit_columns VALUES ('$s', 't', 'n', '$s', 'stage', 'a', 'b'),
                                      ('$s', 't', 'note', '$s', 'stage', 'c', 'd');
      CREATE TABLE stage (operation text, commit_scn bigint, change_seq bigint,
                          a integer, b integer, c text, d text);
      INSERT INTO stage VALUES ('U', 30, 1, 1, 1, 'eins', 'uno'),
                               ('I', 10, 1, NULL, 3, NULL, ''),
                               ('U', 10, 2, 1, 1, 'one', 'ein'),
                               ('U', 10, 10, 1, 1, 'ein', 'eins'),
                               ('D', 20, 1, 2, NULL, NULL, NULL))",
                                          "$s", schema));
  }

  Lines faults_after(const std::string& sql) {
    pipeline.target().execute(sql);
    return check->check_stage_tables(pipeline.target());
  }

  Pipeline pipeline;
  std::optional<ReplayCheck> check;
};

TEST_CASE("the replay check passes faithful stage rows and fails spoilt ones") {
  const std::vector<std::pair<const char*, const char*>> spoilings = {
      {"DELETE FROM stage WHERE operation = 'I'", "lacks a row"},
      {"DELETE FROM stage WHERE operation = 'D'", "has a row that the source lacks"},
      {"DELETE FROM stage WHERE d = 'eins'", "is not there"},
      {"DELETE FROM stage", "lacks a row"},
      {"DELETE FROM adit_columns", "lacks a row"},
      {"DELETE FROM adit_columns WHERE source_column = 'note'", "was not delivered"},
      {"INSERT INTO stage VALUES ('I', 40, 1, NULL, 3, NULL, '')", "has a row that the source lacks"},
      {"INSERT INTO stage VALUES ('D', 40, 1, 2, NULL, NULL, NULL)", "lacks a row"},
      {"INSERT INTO stage VALUES ('U', 40, 1, 1, 1, 'eins', 'uno')", "is not there"},
      {"UPDATE stage SET commit_scn = 10 WHERE operation = 'D'", "used twice"},
      {"UPDATE stage SET commit_scn = 5 WHERE d = 'uno'", "is not there"},
      {"UPDATE stage SET d = NULL WHERE operation = 'I'", "lacks a row"},
      {"UPDATE stage SET c = '' WHERE operation = 'D'", "is not there"},
      {"UPDATE stage SET c = 'One' WHERE c = 'one'", "is not there"},
      {"UPDATE stage SET a = 3 WHERE operation = 'I'", "has OLD values"},
      {"UPDATE stage SET b = 2 WHERE operation = 'D'", "has NEW values"},
      {"UPDATE stage SET operation = 'X' WHERE operation = 'D'", "unknown"},
  };
  Staged staged(each_source().source.engine);
  CHECK(staged.faults_after("SELECT 1") == no_faults);
  for (const auto& spoiling : spoilings) {
    INFO(std::string(spoiling.first));
    const Lines faults = staged.faults_after(std::string("BEGIN; ") + spoiling.first);
    REQUIRE(faults.size() == 1);
    CHECK(faults[0] == Containing{spoiling.second});
    staged.pipeline.target().execute("ROLLBACK");
  }
}

TEST_CASE("in a replay, T clears the table and L adds to it") {
  Staged staged(Engine::sqlite);
  CHECK(staged.faults_after("INSERT INTO stage (operation, commit_scn, change_seq) VALUES ('T', 40, 1)") !=
        no_faults);
  CHECK(staged.faults_after(R"(
    INSERT INTO stage (operation, commit_scn, change_seq, b, d)
    VALUES ('L', 41, 1, 1, 'uno'), ('L', 41, 2, 2, NULL), ('L', 41, 3, 3, ''))") == no_faults);
}

TEST_CASE("the replay check tells apart values that SQL finds equal") {
  struct Twins {
    Engine source;
    Engine target;
    const char* source_type;
    const char* stage_type;
    const char* value;
    const char* exact;
    const char* near;
  };
  const std::vector<Twins> all_twins = {
      {Engine::postgres, Engine::postgres, "numeric", "numeric", "1.50", "1.50", "1.5"},
      {Engine::postgres, Engine::postgres, "float8", "float8", "'-0'", "'-0'", "0"},
      {Engine::postgres, Engine::sqlite, "numeric", "", "1.50", "'1.50'", "1.50"},
      {Engine::postgres, Engine::sqlite, "float8", "", "'-0'", "-0.0", "0.0"},
      {Engine::postgres, Engine::sqlite, "float4", "", "0.1", "0.1", "0.10000000149011612"},
      {Engine::postgres, Engine::sqlite, "boolean", "", "true", "1", "'t'"},
      {Engine::sqlite, Engine::sqlite, "", "", "1", "1", "1.0"},
      {Engine::sqlite, Engine::sqlite, "", "", "x'41'", "x'41'", "'A'"},
      {Engine::sqlite, Engine::postgres, "", "float8", "0.1 + 0.2", "0.30000000000000004", "0.3"},
      {Engine::sqlite, Engine::postgres, "", "numeric", "1.5e-7", "0.00000015", "0.000000150"},
      {Engine::sqlite, Engine::postgres, "", "text", "CAST(x'4100' AS TEXT)", "'\\x4100'", "'A'"},
  };
  for (const Twins& twins : all_twins) {
    INFO(std::string(twins.value), " against ", std::string(twins.near));
    Pipeline pipeline({twins.source, twins.target});
    Database& target = pipeline.target();
    pipeline.source().execute(std::string("CREATE TABLE t (v ") + twins.source_type + ")");
    const ReplayCheck check(pipeline.source(), pipeline.schema());
    pipeline.source().execute(std::string("INSERT INTO t VALUES (") + twins.value + ")");
    target.execute("CREATE TABLE adit_columns AS SELECT " + quote_text(pipeline.schema()) +
                   " AS source_schema, 't' AS source_table, 'v' AS source_column, " +
                   quote_text(target.default_schema()) +
                   " AS stage_schema, 'stage' AS stage_table, 'a' AS old_column, 'b' AS new_column");
    target.execute(replace_all(
        "CREATE TABLE stage (operation text, commit_scn bigint, change_seq bigint, a $type, b $type)",
        "$type", twins.stage_type));
    const auto faults_with = [&](const std::string& value) {
      target.execute("DELETE FROM stage; INSERT INTO stage VALUES ('I', 1, 1, NULL, " + value + ")");
      return check.check_stage_tables(target);
    };
    CHECK(faults_with(twins.exact) == no_faults);
    CHECK(faults_with(twins.near) != no_faults);
  }
}

TEST_CASE("the replay check passes faithful CSV files and fails spoilt ones") {
  Staged staged(Engine::sqlite);
  const auto faults_with = [&](const std::string& first, const std::string& second, const char* second_name) {
    const std::string header = "operation,commit_scn,change_seq,old_n,new_n,old_note,new_note\r\n";
    const auto folder = staged.pipeline.csv_dir() / "main.t";
    std::filesystem::remove_all(folder);
    write_file(folder / "00000001.csv", header + first);
    write_file(folder / second_name, header + second);
    return staged.check->check_csv_files(staged.pipeline.csv_dir());
  };
  const std::string first = "I,10,1,,3,,\"\"\r\nU,10,2,1,1,one,uno\r\n";
  const std::string second = "D,20,1,2,,,\r\n";
  CHECK(faults_with(first, second, "00000002.csv") == no_faults);
  CHECK(faults_with(first, "", "00000002.csv") != no_faults);
  CHECK(faults_with(first, second + second, "00000002.csv") != no_faults);
  CHECK(faults_with(second, first, "00000002.csv") != no_faults);
  CHECK(faults_with(first, second, "00000003.csv") != no_faults);
  CHECK(faults_with(first, second, ".00000002.csv") != no_faults);
  CHECK(faults_with(replace_all(first, "\"\"", ""), second, "00000002.csv") != no_faults);
}

TEST_CASE("a replay of a schema without tables fails") {
  Pipeline pipeline({Engine::sqlite, Engine::sqlite});
  CHECK(ReplayCheck(pipeline.source(), "main").check_csv_files(pipeline.csv_dir()) != no_faults);
}

TEST_CASE("the CSV reader tells NULL from empty text, and undoes quoting") {
  const auto records = parse_csv(",\"\",\"a,\"\"b\"\"\r\nc\"\r\nplain,,\n");
  REQUIRE(records.size() == 2);
  CHECK(spell_row(records[0]) == "NULL||a,\"b\"\r\nc");
  CHECK(spell_row(records[1]) == "plain|NULL|NULL");
}

TEST_CASE("the CSV reader refuses what RFC 4180 does") {
  CHECK_THROWS(parse_csv("\"open\r\n"));
  CHECK_THROWS(parse_csv("stray\"quote\r\n"));
  CHECK_THROWS(parse_csv("\"closed\"more\r\n"));
  CHECK_THROWS(parse_csv("bare\rreturn\r\n"));
  CHECK_THROWS(parse_csv("cut short"));
}

}  // namespace
}  // namespace adit::test

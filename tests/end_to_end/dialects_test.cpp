// DDL for databases that are not the target. DuckDB's runs on DuckDB.
#include <fmt/format.h>

#include "tests/end_to_end/items.hpp"
#include "tests/support/locations.hpp"

namespace adit::test {
namespace {

// Values of one type, and how each database spells `@` so that the two can be compared exactly.
struct DuckColumn {
  const char* type;
  std::vector<const char*> values;
  const char* in_postgres = "@::text";
  const char* in_duckdb = "@::text";
};

std::vector<DuckColumn> duck_columns() {
  const char* text_hex = "md5(@::text)";
  const char* instant =
      "CASE WHEN isfinite(@) THEN (extract(epoch FROM @) * 1000000)::bigint::text ELSE @::text END";
  const char* duck_instant = "CASE WHEN isfinite(@) THEN epoch_us(@)::text ELSE @::text END";
  return {
      {"boolean", {"true", "false"}},
      {"smallint", {"-32768", "32767"}},
      {"bigint", {"-9223372036854775808", "9223372036854775807"}},
      {"real", {"'NaN'", "'-Infinity'", "'-0'", "0.1", "3.4028235e38", "1e-45"}},
      {"float8", {"'NaN'", "'Infinity'", "'-0'", "0.30000000000000004", "1.7976931348623157e308", "5e-324"}},
      {"numeric(38,10)", {"9999999999999999999999999999.9999999999", "-0.0000000001", "1.5"}},
      {"numeric(5,-3)", {"99999000", "0"}},
      {"numeric(60,5)", {"1e54 + 0.00001", "'NaN'"}},
      {"numeric", {"1e1000", "1.50", "'-Infinity'", "1e-300"}},
      {"date",
       {"'0044-03-15 BC'", "'infinity'", "'-infinity'", "'5874897-12-31'", "'1582-10-10'"},
       "CASE WHEN isfinite(@) THEN (@ - date '2000-01-01')::text ELSE @::text END",
       "CASE WHEN isfinite(@) THEN (@ - date '2000-01-01')::text ELSE @::text END"},
      {"time", {"'24:00:00'", "'00:00:00.000001'"}},
      {"timestamp",
       {"'4713-01-01 01:02:03.000004 BC'", "'infinity'", "'12345-01-01'"},
       instant,
       duck_instant},
      {"timestamptz",
       {"'2026-03-29 02:30:00.5+05:30'", "'-infinity'", "'0001-01-01 12:00+00 BC'"},
       instant,
       duck_instant},
      {"uuid", {"'ffffffff-0000-4000-8000-00000000000a'"}},
      {"text",
       {"''", R"(E'a\nb\r\nc\r')", R"('"q", \N \.')", "' é😀 '", "'NULL'", "repeat('long', 700000)",
        "'# x BC'"},
       text_hex,
       text_hex},
      {"char(4)", {"'a'"}, "md5(concat(@)) || left(@, 0)", text_hex},
      {"bytea", {"''", R"('\x00ff0a5c22')", R"('\x5c783431')"}, "md5(@)", "md5(@)"},
      {"json", {R"('{"b": 1e400, "a": 1, "a": 2}')", "'null'"}, text_hex, text_hex},
      {"text[]", {R"('{a,NULL,"b,c"}')"}, text_hex, text_hex},
  };
}

std::string run_duckdb(const std::filesystem::path& program, const Pipeline& pipeline,
                       const std::string& sql) {
  return run_or_throw(
      {.words = {program, "-bail", "-list", "-noheader", "-nullvalue", "NULL", "warehouse.duckdb"},
       .input = "SET autoinstall_known_extensions = false;\n" + sql,
       .folder = pipeline.path(""),
       .environment = {"TZ=Asia/Kolkata"}});
}

std::string documented_load(const std::string& table) {
  const std::string page = read_file(source_folder() / "docs/dialects.md");
  const size_t start = page.find("```sql\n") + 7;
  return replace_all(page.substr(start, page.find("```", start) - start), "avi.sales", table);
}

TEST_CASE("DuckDB takes the DDL, and the manual's statement loads every value exactly") {
  const auto duckdb = duckdb_program();
  if (!duckdb) return;
  Pipeline pipeline(postgres_to_sqlite);
  const std::vector<DuckColumn> columns = duck_columns();
  Database& source = pipeline.source();
  source.execute("CREATE TABLE sample (id integer)");
  for (size_t index = 0; index < columns.size(); ++index)
    source.execute(fmt::format("ALTER TABLE sample ADD c{} {}", index, columns[index].type));
  pipeline.adit("SET APPLY_DATABASE ''\nPREPARE TABLE sample\nDDL CREATE FILE stage.sql ALL FOR DuckDB");
  for (size_t row = 0; row < 8; ++row) {
    std::vector<std::string> values = {std::to_string(row)};
    for (const DuckColumn& column : columns)
      values.emplace_back(row < column.values.size() ? column.values[row] : "NULL");
    source.execute(fmt::format("INSERT INTO sample VALUES ({})", fmt::join(values, ", ")));
    if (row == 0) pipeline.adit("SYNC");
  }
  source.execute("UPDATE sample SET id = id");
  pipeline.adit("SYNC");
  const std::string load = documented_load("public.sample");
  std::string script = read_file(pipeline.path("stage.sql")) + load + load;
  Lines expected;
  for (size_t index = 0; index < columns.size(); ++index) {
    for (const char* image : {"old_", "new_"}) {
      script += fmt::format("SELECT {} FROM public.sample WHERE operation = 'U' ORDER BY new_id;\n",
                            replace_all(columns[index].in_duckdb, "@", fmt::format("{}c{}", image, index)));
      const std::string spelled = replace_all(columns[index].in_postgres, "@", fmt::format("c{}", index));
      for (std::string& line : source.lines(fmt::format("SELECT {} FROM sample ORDER BY id", spelled)))
        expected.push_back(std::move(line));
    }
  }
  expected.emplace_back("16");
  Lines found = split_lines(run_duckdb(*duckdb, pipeline, script + "SELECT count(*) FROM public.sample;"));
  REQUIRE(found.size() == expected.size());
  // The two print floats differently, so PostgreSQL reads what DuckDB printed.
  for (size_t place = 0; place + 1 < found.size(); ++place) {
    const std::string type = columns[place / 16].type;
    if ((type == "real" || type == "float8") && found[place] != "NULL")
      found[place] = source.line(fmt::format("SELECT '{}'::{}", found[place], type));
  }
  CHECK(found == expected);
  CHECK(
      run_duckdb(*duckdb, pipeline, pipeline.adit("DDL DROP PRINT ALL FOR duckdb") + "FROM duckdb_tables();")
          .empty());
}

TEST_CASE("DuckDB takes each of its keywords as a name") {
  const auto duckdb = duckdb_program();
  if (!duckdb) return;
  Pipeline pipeline(sqlite_to_sqlite);
  Lines names = split_lines(
      run_duckdb(*duckdb, pipeline, "SELECT DISTINCT '\"' || keyword_name || '\"' FROM duckdb_keywords();"));
  REQUIRE(names.size() > 400);
  pipeline.source().execute(
      fmt::format(R"(CREATE TABLE "select" ({}, "Größe", "1st"))", fmt::join(names, ", ")));
  pipeline.adit(R"(PREPARE TABLE "select"
    CDCAUDIT TABLE "select" NEWCOL_PREFIX -
    DDL CREATE FILE stage.sql ALL FOR DUCKDB)");
  CHECK(run_duckdb(*duckdb, pipeline,
                   read_file(pipeline.path("stage.sql")) +
                       R"(SELECT count("pivot"), count(Größe), count(_1st) FROM "select";)") == "0|0|0\n");
}

TEST_CASE("FOR needs no target, and says on standard error what the dialect cannot do") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.source().execute(R"(CREATE SCHEMA avi;
    CREATE TABLE avi."order" (amount numeric(9,2), a_name_of_thirty_one_letters_xx varchar(5));
    CREATE TABLE plain (id integer))");
  pipeline.adit("SET APPLY_DATABASE ''\nPREPARE SCHEMA avi\nPREPARE TABLE public.plain");
  const Outcome oracle = pipeline.try_adit("DDL CREATE PRINT ALL FOR oracle");
  CHECK(oracle.out.starts_with("CREATE TABLE AVI.\"ORDER\" (\n  OPERATION VARCHAR2(1 CHAR),\n"));
  CHECK(oracle.out == Containing{"  NEW_A_NAME_OF_THIRTY_ON_"});
  CHECK(oracle.out == Containing{"  PRIMARY KEY (COMMIT_SCN, CHANGE_SEQ)\n);\nCREATE TABLE PLAIN (\n"});
  CHECK(oracle.err == Containing{"the schema AVI must exist"});
  CHECK(oracle.err == Containing{"a decimal that is NaN; empty text"});

  const std::string others = pipeline.adit(R"(SET ORACLE_NAME_BYTES 128
    DDL CREATE PRINT ALL FOR ORACLE
    DDL CREATE PRINT ALL FOR SQLSERVER
    DDL DROP PRINT ALL FOR SNOWFLAKE)");
  CHECK(others == Containing{"  NEW_A_NAME_OF_THIRTY_ONE_LETTERS_XX VARCHAR2(5 CHAR),"});
  CHECK(others ==
        Containing{
            "IF SCHEMA_ID(N'avi') IS NULL EXEC (N'CREATE SCHEMA ' + N'avi');\nCREATE TABLE avi.[order] ("});
  CHECK(others.ends_with("DROP TABLE IF EXISTS AVI.\"ORDER\";\nDROP TABLE IF EXISTS PUBLIC.PLAIN;\n"));
  CHECK(pipeline.try_adit("DDL CREATE PRINT ALL FOR SNOWFLAK") == Refusal{2, {"did you mean SNOWFLAKE"}});
  CHECK(pipeline.try_adit("SET ORACLE_NAME_BYTES 64") == Refusal{1, {"30, 128"}});
}

}  // namespace
}  // namespace adit::test

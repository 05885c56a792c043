#include "tests/support/cyfile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tests/end_to_end/items.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

CyfileReading cyfiles_of(const Pipeline& pipeline) {
  return CyfileReading(pipeline.csv_dir() / "cyfile.GROUP1");
}

Lines in_schema(const Pipeline& pipeline, Lines lines) {
  for (std::string& line : lines) line = replace_all(line, "$schema", pipeline.schema());
  return lines;
}

Lines rows_in_order(Database& database, const std::string& table) {
  Lines rows = database.lines("SELECT * FROM " + table);
  std::ranges::sort(rows);
  return rows;
}

// A source with the table `item`, and `adit cyfile` in a folder of its own.
class Groups {
 public:
  explicit Groups(const Route& route) : pipeline_(route) { source().execute(create_item); }
  ~Groups() {
    try {
      try_cyfile({"--stop"});
    } catch (const std::exception& error) {
      FAIL_CHECK(error.what());
    }
  }

  Pipeline& pipeline() { return pipeline_; }
  Database& source() { return pipeline_.source(); }
  std::filesystem::path path(const std::string& name) const { return pipeline_.path(name); }

  void configure(const std::string& lines) {
    write_file(path("cyfile.conf"), "DSN = " + source().url() + "\n" + lines);
  }

  Outcome try_cyfile(std::vector<std::string> arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), "cyfile");
    Command command = pipeline_.command(arguments);
    command.input = input;
    return run(command);
  }

  std::string cyfile(const std::vector<std::string>& arguments, const std::string& input = "") const {
    const Outcome outcome = try_cyfile(arguments, input);
    if (outcome.status != 0) throw std::runtime_error(outcome.describe());
    return outcome.out;
  }

  // Those records of the files with that stem, once there are at least `count`.
  Lines await(const std::string& stem, size_t count, const std::vector<std::string>& tags = {"T"}) const {
    Lines records;
    CHECK(eventually([&] { return (records = CyfileReading(path(stem)).records(tags)).size() >= count; }));
    return records;
  }

  Lines inserts(const std::vector<int>& ids) const {
    Lines lines;
    for (const int id : ids) lines.push_back(fmt::format("T I $schema item id {} name lamp stock 5", id));
    return in_schema(pipeline_, lines);
  }

 private:
  Pipeline pipeline_;
};

TEST_CASE("CYFILE files replay exactly, with changes of key, keyless tables and awkward values") {
  Pipeline pipeline(each_source());
  pipeline.source().execute("CREATE TABLE bag (colour text, n integer)");
  pipeline.adit("SET CSV_FORMAT CYFILE\nSET CSV_FILE_SIZE 1KB");
  capture_item(pipeline);
  pipeline.source().execute(std::string(insert_update_delete) + R"(;
    INSERT INTO item VALUES (2, NULL, 0); UPDATE item SET id = 3;
    INSERT INTO bag VALUES ('red', NULL); UPDATE bag SET n = 1)");
  pipeline.adit("SYNC");
  CHECK(cyfiles_of(pipeline).records() ==
        in_schema(pipeline, {"T I $schema item id 1 name lamp stock 5", "T U $schema item 1 id 1 stock 4",
                             "T D $schema item 1 id 1", "T I $schema item id 2 name NULL stock 0",
                             "T D $schema item 1 id 2", "T I $schema item id 3 name NULL stock 0",
                             "T I $schema bag colour red n NULL", "T D $schema bag 2 colour red n NULL",
                             "T I $schema bag colour red n 1"}));

  pipeline.adit("SET CYFILE_BEFORE_VALUES YES");
  pipeline.source().execute(R"(
    INSERT INTO item VALUES (4, 'NULL', 1), (5, '', 1), (6, ' a, "b"
C,E
é', 1); UPDATE item SET stock = NULL, name = name || '"';
    INSERT INTO bag VALUES ('red', 1), ('red', 1), (NULL, NULL); UPDATE bag SET n = 2 WHERE n IS NULL)");
  pipeline.adit("SYNC");
  const CyfileReading reading = cyfiles_of(pipeline);
  CHECK(reading.files().size() > 1);
  CHECK(reading.records({"I,U"}).back() == "I U 1");
  CHECK(reading.replay("item") == rows_in_order(pipeline.source(), "item"));
  CHECK(reading.replay("bag") == rows_in_order(pipeline.source(), "bag"));
}

TEST_CASE("CYFILE files go on through DDL, truncation and reloads, and a restart repeats no table record") {
  Pipeline pipeline(postgres_to_sqlite);
  pipeline.adit("SET CSV_FORMAT CYFILE");
  capture_item(pipeline);
  deliver_item(pipeline, 1);
  pipeline.source().execute("TRUNCATE item; ALTER TABLE item ADD photo bytea, DROP name");
  pipeline.source().execute(
      "ALTER TABLE item RENAME TO article; INSERT INTO article VALUES (2, 0, '\\x00ff')");
  pipeline.adit("SYNC\nRELOAD TABLE item\nSYNC");
  CHECK(cyfiles_of(pipeline).records({"T", "I,T", "I,G"}) ==
        Lines{"I T public item 3 1", "T I public item id 1 name lamp stock 5", "T T public item",
              "I T public item 3 1", "I T public article 3 1", "T I public article id 2 stock 0 photo 00ff",
              "T T public article", "T I public article id 2 stock 0 photo 00ff"});
  CHECK(cyfiles_of(pipeline).records({"I,C"}).back() == "I C photo bytea 0 0 1");
}

TEST_CASE("a large transaction spans CYFILE files, none of which grows more than 16 MB past its size") {
  Pipeline pipeline(sqlite_to_sqlite);
  pipeline.adit("SET APPLY_DATABASE ''\nSET CSV_FORMAT CYFILE\nSET CSV_FILE_SIZE 1MB");
  capture_item(pipeline);
  pipeline.source().execute(R"(
    WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 20)
    INSERT INTO item SELECT id, hex(zeroblob(500000)), 0 FROM n)");
  pipeline.adit("SYNC");
  const CyfileReading reading = cyfiles_of(pipeline);
  CHECK(reading.records({"X,C"}).size() == 1);
  CHECK(reading.records().size() == 20);
  REQUIRE(reading.files().size() == 3);
  CHECK(reading.files()[0].size() <= size_t{17} << 20);
  CHECK(reading.files()[1].find("T, I") != std::string::npos);
}

TEST_CASE("one CSV_FORMAT goes on where another has stopped") {
  Pipeline pipeline(sqlite_to_sqlite);
  capture_item(pipeline);
  int id = 0;
  for (const std::string format : {"TABLE", "CYFILE", "TABLE", "CYFILE"}) {
    pipeline.adit("SET CSV_FORMAT " + format);
    deliver_item(pipeline, ++id);
  }
  CHECK(pipeline.csv_rows("item", {"new_id"}) == Lines{"1", "3"});
  CHECK(cyfiles_of(pipeline).replay("item") == Lines{"2|lamp|5", "4|lamp|5"});
}

TEST_CASE("groups start and stop alone, share a table, and go on where they were") {
  Groups groups(each_source());
  groups.source().execute("CREATE TABLE other (id integer PRIMARY KEY)");
  groups.configure(R"(
    GROUP_NAME = One { CAPTURE_TABLE = ITEM }
    GROUP_NAME = Two { CAPTURE_TABLE = (item, other)  DATA_FILE_PATH = out  DATA_FILE_PREFIX = shop
                       UPDATE_BEFORE_VALUE = 1  TRANS_FILE_PATH = spill })");
  const Lines untouched = groups.source().catalogue();
  CHECK(groups.cyfile({"--start"}) == Containing{"[Two] Startup done."});
  insert_item(groups.pipeline(), 1);
  CHECK(groups.await("cyfile.One", 1) == groups.inserts({1}));
  CHECK(groups.try_cyfile({"-s", "-g", "one"}) == Refusal{1, {"already running"}});

  CHECK(groups.cyfile({"-t", "-g", "ONE"}) == "[One] Stop done.\n");
  CHECK(groups.cyfile({"--status"}) ==
        "======================================\n"
        "|          CYFILE STATUS             |\n"
        "======================================\n"
        " Two Running...\n"
        "======================================\n");
  groups.source().execute("UPDATE item SET stock = 4");
  CHECK(groups.await("out/shop.Two", 2).back() == Containing{"item 1 id 1 stock 5 4"});
  CHECK(groups.cyfile({"--start", "--silent"}).empty());
  CHECK(groups.await("cyfile.One", 2).back() == Containing{"item 1 id 1 stock 4"});
  CHECK(exists(groups.path("spill/cyfile.TWO.adit/trail")));

  groups.cyfile({"--unprepare", "--group", "Two"});
  groups.source().execute("DELETE FROM item");
  CHECK(groups.await("cyfile.One", 3).back() == Containing{"T D"});
  groups.cyfile({"--unprepare"});
  CHECK(groups.source().catalogue() == untouched);
  CHECK(groups.try_cyfile({"--start", "--group", "One"}).err == Containing{"was unprepared"});
  groups.cyfile({"--unprepare", "--group", "One"});
}

TEST_CASE("a NODDL table is given up alone, until it is reset") {
  Groups groups(each_source());
  groups.source().execute("CREATE TABLE strict (id integer PRIMARY KEY)");
  groups.configure("GROUP_NAME = G { CAPTURE_TABLE = (item, strict NODDL) }");
  groups.cyfile({"--start"});
  groups.source().execute("ALTER TABLE strict ADD note text; INSERT INTO strict VALUES (1, 'unseen')");
  insert_item(groups.pipeline(), 1);
  CHECK(groups.await("cyfile.G", 1) == groups.inserts({1}));
  CHECK(groups.await("cyfile.G", 1, {"I,G"}).at(0) == Containing{" strict column note added"});
  const std::string schema = groups.pipeline().schema();
  CHECK(groups.cyfile({"--info", "--group", "G"}) ==
        Containing{"GIVE-UP " + schema + ".strict: column note added"});

  groups.cyfile({"--stop"});
  insert_item(groups.pipeline(), 2);
  groups.source().execute("INSERT INTO strict VALUES (2, 'unseen')");
  CHECK(groups.try_cyfile({"--reset", "strict, nothing"}) == Refusal{1, {"nothing is not in"}});
  groups.cyfile({"--start", "--reset", "STRICT"});
  groups.source().execute("INSERT INTO strict VALUES (3, 'seen')");
  Lines expected = groups.inserts({1, 2});
  expected.push_back("T I " + schema + " strict id 3 note seen");
  CHECK(groups.await("cyfile.G", 3) == expected);
  CHECK(groups.await("cyfile.G", 1, {"I,G"}).size() == 1);
  CHECK(groups.cyfile({"-o", "-g", "G"}) == Containing{"ACTIVE  " + schema + ".strict\n"});
}

TEST_CASE("resetting all captures from now, and is the way out of a gap") {
  Groups groups(each_source());
  groups.configure("GROUP_NAME = G { CAPTURE_TABLE = item }");
  groups.cyfile({"--start"});
  insert_item(groups.pipeline(), 1);
  groups.await("cyfile.G", 1);
  groups.cyfile({"--stop"});
  insert_item(groups.pipeline(), 2);
  std::filesystem::remove_all(groups.path("cyfile.groups/G.adit/trail"));
  CHECK(groups.try_cyfile({"--start"}) == Refusal{1, {"[G]", "--reset all --group G"}});
  CHECK(groups.try_cyfile({"--status"}).err == Containing{"--reset all"});

  groups.cyfile({"--reset", "ALL"});
  CHECK(groups.cyfile({"--status"}) != Containing{"Running"});
  insert_item(groups.pipeline(), 3);
  groups.cyfile({"--start"});
  CHECK(groups.await("cyfile.G", 2) == groups.inserts({1, 3}));
  groups.cyfile({"-r", "all"});
  insert_item(groups.pipeline(), 4);
  CHECK(groups.await("cyfile.G", 3) == groups.inserts({1, 3, 4}));

  groups.cyfile({"--unprepare"});
  std::filesystem::remove_all(groups.path("cyfile.groups"));
  CHECK(groups.try_cyfile({"--start"}) == Refusal{1, {"the position that goes with it", "--reset all"}});
  CHECK(groups.try_cyfile({"--start", "--reset", "all"}).err ==
        Containing{"still keeps changes for the earlier one"});
  insert_item(groups.pipeline(), 5);
  CHECK(groups.await("cyfile.G", 4) == groups.inserts({1, 3, 4, 5}));
}

TEST_CASE("a group logs in with an encrypted password, which with its key appears nowhere") {
  Groups groups(postgres_to_sqlite);
  const std::string password = "hunter2 @/%#'${x}";
  groups.source().execute("CREATE ROLE cyfile_user SUPERUSER LOGIN PASSWORD " + quote_text(password));
  const auto configure = [&](const std::string& password_line) {
    write_file(
        groups.path("cyfile.conf"),
        fmt::format("DSN = {}\nPROTOCOL = TCP\nHOST_IP = 127.0.0.1\nHOST_PORT = {}\nUSER_ID = cyfile_user\n"
                    "TRANS_SORT_AREA_SIZE = 10\n{}\nGROUP_NAME = G {{ CAPTURE_TABLE = public.item }}",
                    groups.source().line("SELECT current_database()"), groups.source().line("SHOW port"),
                    password_line));
  };
  configure("USER_PW = hunter2-wrong");
  const Outcome refused = groups.try_cyfile({"--start"});
  CHECK(refused == Refusal{1, {"password authentication failed"}});
  CHECK(refused.err != Containing{"hunter2"});

  configure("USER_ENCRYPT_PW = " + groups.cyfile({"--encrypt", "-", "--key", "hunter2key"}, password + "\n"));
  CHECK(groups.try_cyfile({"--start", "--key", "other"}) == Refusal{1, {"does not open"}});
  CHECK(groups.cyfile({"--start", "--key=hunter2key"}) != Containing{"hunter2"});
  insert_item(groups.pipeline(), 1);
  CHECK(groups.await("cyfile.G", 1) == groups.inserts({1}));

  const std::string status = run_or_throw(groups.pipeline().command({"--json", "cyfile", "--status"}));
  const std::string process =
      "/proc/" + std::to_string(std::stoi(status.substr(status.find("\"pid\":") + 6)));
  CHECK(read_file(process + "/cmdline") == Containing{"--key=*"});
  CHECK(read_file(process + "/cmdline") + read_file(process + "/environ") != Containing{"hunter2"});
  groups.cyfile({"--stop"});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(groups.path(""))) {
    if (entry.is_regular_file())
      CHECK_MESSAGE(read_file(entry) != Containing{"hunter2"}, entry.path().string());
  }
}

TEST_CASE("a mistake in the options or the tables is refused, and installs nothing") {
  Groups groups(sqlite_to_sqlite);
  const Lines untouched = groups.source().catalogue();
  CHECK(groups.try_cyfile({"--status"}) == Refusal{1, {"there is no file", "cyfile.conf"}});
  CHECK(groups.try_cyfile({}) == Refusal{2, {"--start"}});
  CHECK(groups.try_cyfile({"--strat"}) == Refusal{2, {"did you mean --start"}});
  CHECK(groups.try_cyfile({"--start", "--stop"}) == Refusal{2, {"does not go with"}});
  CHECK(groups.try_cyfile({"--group"}) == Refusal{2, {"--group needs a value"}});
  CHECK(groups.try_cyfile({"--encrypt", "hunter2"}) == Refusal{2, {"needs --key"}});
  CHECK(groups.try_cyfile({"-k", "k", "-e", "two", "hunter2"}).err != Containing{"hunter2"});
  CHECK(groups.cyfile({"-h"}) == Containing{"--encrypt PASSWORD"});
  groups.configure("GROUP_NAME = G { CAPTURE_TABLE = (item, itme) }");
  CHECK(groups.try_cyfile({"--start"}) == Refusal{1, {"[G]", "did you mean item"}});
  CHECK(groups.try_cyfile({"--stop", "-g", "H"}) == Refusal{1, {"no group H"}});
  groups.configure("GROUP_NAME = G { CAPTURE_TABLE = (item, main.ITEM) }");
  CHECK(groups.try_cyfile({"--start"}) == Refusal{1, {"listed twice"}});
  CHECK(groups.source().catalogue() == untouched);
}

TEST_CASE("a group takes up a changed cyfile.conf at its next start") {
  Groups groups(sqlite_to_sqlite);
  groups.source().execute("CREATE TABLE other (id integer PRIMARY KEY)");
  groups.configure("GROUP_NAME = G { CAPTURE_TABLE = other }");
  groups.cyfile({"--start"});
  groups.cyfile({"--stop"});
  groups.configure("GROUP_NAME = G { CAPTURE_TABLE = other  TRANS_FILE_PATH = elsewhere }");
  CHECK(groups.try_cyfile({"--start"}) == Refusal{1, {"TRANS_FILE_PATH has changed", "move"}});

  groups.configure(R"(GROUP_NAME = g { CAPTURE_TABLE = item  DATA_FILE_SIZE = 30  READ_LOG_BLOCK_COUNT = 100
                                       LOG_CAPTURE_INTERVAL_1 = 900000  LOG_CAPTURE_INTERVAL_2 = 1000000 })");
  groups.cyfile({"--start"});
  groups.source().execute("INSERT INTO other VALUES (1)");
  insert_item(groups.pipeline(), 1);
  CHECK(groups.await("cyfile.G", 1) == groups.inserts({1}));
  const std::string ddc = read_file(groups.path("cyfile.groups/G.ddc"));
  for (const char* line : {"CSV_FILE_SIZE 30MB", "BACKLOG_BATCH_SIZE 50KB", "POLL_INTERVAL 900000ms",
                           "POLL_IDLE_INTERVAL 1000000ms"})
    CHECK(ddc == Containing{line});
  write_file(groups.path("cyfile.conf"), "broken");
  CHECK(groups.cyfile({"--stop"}) == "[G] Stop done.\n");
}

}  // namespace
}  // namespace adit::test

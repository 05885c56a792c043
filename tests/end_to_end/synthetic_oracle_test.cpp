// The Oracle source on synthetic logs.
#include <doctest/doctest.h>

#include "tests/end_to_end/oracle.hpp"
#include "tests/support/synthetic_redo.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

using synthetic::number;

constexpr uint32_t orders_object = 100;
constexpr uint32_t notes_object = 200;
constexpr int alter_table = 15;

struct SyntheticShop : RedoPipeline {
  SyntheticShop() { export_dictionary(); }

  void export_dictionary() { write_file(path("dictionary.json"), synthetic::dictionary(logs.scn, tables)); }
  std::filesystem::path log_file(uint32_t sequence) const {
    return path(fmt::format("logs/{}.arc", sequence));
  }
  void archive() {
    const uint32_t sequence = logs.sequence;
    write_file(log_file(sequence), logs.end_log());
  }
  int64_t order(int id) { return logs.commit_insert(orders_object, {number(id), "new"}); }
  Lines order_ids() { return rows("shop_orders", "new_id"); }

  std::vector<synthetic::Table> tables = {{orders_object, "ORDERS", {{"ID", 2}, {"STATE"}}, 0, {101}},
                                          {notes_object, "NOTES", {{"ID", 2}, {"SECRET"}, {"BODY", 112}}}};
  synthetic::Logs logs;
};

}  // namespace

TEST_CASE(
    "synthetic Oracle: changes reach stage tables and CSV files, screened, with what is missing named") {
  SyntheticShop shop;
  shop.tables.push_back({300, "SORTED", {{"ID", 2}}, 0x40});
  shop.export_dictionary();
  const Outcome prepared = shop.try_adit(
      "PREPARE SCHEMA shop\nEXCLUDE COLUMN shop.notes.secret\nFILTER TABLE shop.notes ALL secret <> 'drop'\n"
      "CDCAUDIT TABLE shop.orders LUSER who\nSYNC\nDDL CREATE PRINT ALL\nLIST REDO\nLIST "
      "TRANSACTIONS\nORACLE SQL DICTIONARY");
  CHECK(prepared == Success{});
  CHECK(prepared.err == Containing{"column BODY is a LOB"});
  CHECK(prepared.err == Containing{"has no redo log yet"});
  CHECK(prepared.err == Containing{"SORTED cannot be prepared: it is an index-organised table"});

  synthetic::Logs& logs = shop.logs;
  const int first = logs.begin("ANN");
  const int second = logs.begin();
  logs.insert(first, 101, {number("1.25"), "new"});
  logs.change_many(second, notes_object, {{number(1), "hidden", "locator"}, {number(2), "drop"}}, true);
  logs.update(first, 101, {number("1.25"), "new"}, {number("1.25"), std::string("a\0b", 3)}, false);
  logs.remove(first, orders_object, {number(7)});
  logs.holds_scn = true;
  const int64_t commit = logs.commit(second);
  logs.commit(first);
  shop.archive();
  shop.adit("SYNC");
  CHECK(shop.rows(
            "shop_orders",
            fmt::format("operation, commit_scn - {}, old_id, new_id, hex(new_state), missing_columns, who",
                        commit)) ==
        Lines{"I|1|NULL|1.25|6E6577|NULL|ANN", "U|1|NULL|NULL|610062|ID|ANN", "D|1|7|NULL||NULL|ANN"});
  CHECK(shop.rows("shop_notes", "new_id, missing_columns, date_change, date_commit") ==
        Lines{"1|BODY|2026-03-07 01:44:40+00|2026-03-07 01:44:40+00"});
  CHECK(list_folder(shop.csv_dir() / "SHOP.ORDERS").size() == 1);
  for (const auto& file : shop.trail_files()) CHECK(read_file(file) != Containing{"hidden"});
  for (const char* command :
       {"RELOAD ALL", "RELOAD TABLE shop.orders", "COMPARE ALL", "PREPARE TABLE shop.orders LOAD"})
    CHECK(shop.try_adit(command) == Refusal{1, {"holds only changes"}});
  CHECK(shop.try_adit("UNPREPARE ALL") == Success{});
}

TEST_CASE("synthetic Oracle: after a kill it resumes from the oldest open transaction, and repeats nothing") {
  SyntheticShop shop;
  shop.adit("PREPARE TABLE shop.orders");
  shop.order(1);
  shop.archive();
  const int open = shop.logs.begin();
  constexpr int many = 1500;
  for (int row = 0; row < many; ++row)
    shop.logs.insert(open, orders_object, {number(9), std::string(2000, 'x')});
  shop.order(2);
  shop.archive();
  shop.order(3);
  shop.archive();
  CHECK(shop.start("MINE", {"ADIT_FAILPOINT=source_confirmed"})->wait().status == 128 + SIGKILL);
  const std::string listed = shop.adit("SYNC\nLIST REDO");
  CHECK(listed == Containing{"1.arc: may be deleted"});
  CHECK(listed == Containing{"2.arc: needed"});
  std::filesystem::remove(shop.log_file(1));
  shop.logs.take_back(open, many - 2);
  shop.logs.commit(open);
  shop.archive();
  shop.adit("SYNC");
  CHECK(shop.order_ids() == Lines{"1", "2", "3", "9", "9"});
}

TEST_CASE("synthetic Oracle: a log that is missing, incomplete, damaged or of another history is named") {
  SyntheticShop shop;
  shop.adit("PREPARE TABLE shop.orders");
  shop.order(1);
  shop.archive();
  shop.order(2);
  const std::string second = shop.logs.end_log();
  shop.order(3);
  shop.archive();
  write_file(shop.path("logs/stranger"), synthetic::Logs({.database = 1, .incarnation = 2}).end_log());
  CHECK(shop.try_adit("SYNC") == Refusal{1, {"gap", "sequence 2"}});
  CHECK(shop.order_ids() == Lines{"1"});
  CHECK(shop.try_adit("HEALTHCHECK").out == Containing{"sequence 2 is not in the folder"});

  std::string damaged = second;
  ++damaged[1100];
  write_file(shop.log_file(2), damaged);
  CHECK(shop.try_adit("SYNC") == Refusal{1, {"2.arc", "block 2", "checksum"}});
  synthetic::Logs other;
  other.end_log();
  write_file(shop.log_file(2), other.end_log());
  CHECK(shop.try_adit("SYNC") == Refusal{1, {"2.arc", "another history"}});

  write_file(shop.log_file(2), damaged);
  write_file(shop.path("logs/SHOP/archivelog/2026_03_07/copy"), second);
  shop.order(4);
  write_file(shop.log_file(4), shop.logs.end_log().substr(0, 1200));
  const Outcome short_of_one = shop.try_adit("SYNC\nLIST REDO");
  CHECK(short_of_one.out == Containing{"4.arc: incomplete"});
  CHECK(short_of_one.err == Containing{"4.arc is incomplete, so its changes are not waited for"});
  CHECK(shop.order_ids() == Lines{"1", "2", "3"});
  write_file(shop.path("logs/rac"), synthetic::Logs({.thread = 2}).end_log());
  CHECK(shop.try_adit("SYNC") == Refusal{1, {"thread 2"}});
}

TEST_CASE("synthetic Oracle: a running mine takes logs as they arrive, and follows an online log") {
  SyntheticShop shop;
  std::filesystem::create_directory(shop.path("online"));
  shop.adit("SET MINE_ONLINE_LOGS online\nPREPARE TABLE shop.orders\nDDL CREATE RUN ALL");
  const auto mine = shop.start("MINE");
  const auto apply = shop.start("APPLY");
  shop.adit("WAIT 60");
  shop.order(1);
  const std::string first = shop.logs.end_log();
  write_file(shop.log_file(1), first.substr(0, 1100));
  shop.adit("WAIT 60");
  CHECK(shop.order_ids().empty());
  write_file(shop.log_file(1), first);
  for (const int id : {2, 3}) {
    shop.order(id);
    write_file(shop.path("online/redo01.log"), shop.logs.online_log());
    wait_until("the online log is read", [&] { return std::ssize(shop.order_ids()) == id; });
  }
  shop.order(4);
  const std::string second = shop.logs.end_log();
  shop.order(5);
  write_file(shop.path("online/redo01.log"), shop.logs.online_log());
  write_file(shop.log_file(2), second);
  shop.adit("WAIT 60");
  CHECK(shop.order_ids() == Lines{"1", "2", "3", "4", "5"});

  shop.logs.ddl(alter_table, orders_object, "ORDERS", "ALTER TABLE orders MOVE");
  shop.order(6);
  write_file(shop.path("online/redo01.log"), shop.logs.online_log());
  CHECK(shop.adit("WAIT 60\nLIST PREPARE") == Containing{"stopped by DDL"});
  shop.export_dictionary();
  shop.adit("WAIT 60");
  CHECK(shop.order_ids().back() == "6");
}

TEST_CASE("synthetic Oracle: DDL stops its table until a newer dictionary comes, and no change is lost") {
  SyntheticShop shop;
  shop.adit("PREPARE SCHEMA shop\nEXCLUDE COLUMN shop.notes.secret");
  synthetic::Logs& logs = shop.logs;
  shop.order(1);
  logs.ddl(17, orders_object, "ORDERS", "GRANT SELECT ON orders TO ann IDENTIFIED BY hidden");
  logs.ddl(alter_table, notes_object, "NOTES", "ALTER TABLE notes RENAME COLUMN secret TO plain");
  logs.ddl(85, notes_object, "NOTES", "TRUNCATE TABLE notes");
  logs.commit_insert(notes_object, {number(1), "hidden"});
  logs.ddl(1, 300, "FRESH", "CREATE TABLE fresh (id NUMBER)");
  logs.commit_insert(300, {number(5)});
  shop.order(2);
  shop.archive();
  shop.tables[1].columns[1].name = "PLAIN";
  shop.tables.push_back({300, "FRESH", {{"ID", 2}}});
  const std::string between = synthetic::dictionary(logs.scn, shop.tables);
  const int64_t altered = logs.ddl(alter_table, notes_object, "NOTES", "ALTER TABLE notes ADD tag CHAR(1)");
  logs.commit_insert(notes_object, {number(2), "hidden", "", "t"});
  shop.tables[1].columns.push_back({"TAG", 96});
  const std::string latest = synthetic::dictionary(logs.scn, shop.tables);
  shop.archive();

  const Outcome stopped = shop.try_adit("SYNC\nLIST REDO\nHEALTHCHECK");
  CHECK(stopped.status == 3);
  CHECK(stopped.out == Containing{"1.arc: needed"});
  CHECK(stopped.err == Containing{"SHOP.FRESH was created"});
  CHECK(shop.order_ids() == Lines{"1", "2"});
  write_file(shop.path("dictionary.json"), latest);
  CHECK(shop.try_adit("SYNC").err == Containing{fmt::format("export one as of SCN {}", altered - 1)});
  CHECK(shop.rows("shop_notes", "operation") == Lines{"T"});
  CHECK(shop.rows("shop_fresh", "new_id") == Lines{"5"});

  write_file(shop.path("between.json"), between);
  shop.adit("SET MINE_DICTIONARY between.json\nSYNC\nSET MINE_DICTIONARY dictionary.json\nSYNC\nHEALTHCHECK");
  CHECK(shop.rows("shop_notes", "operation, new_id, new_tag") == Lines{"T|NULL|NULL", "I|1|NULL", "I|2|t"});
  CHECK(shop.order_ids() == Lines{"1", "2"});
  CHECK(shop.target().number("SELECT count(*) FROM adit_ddl WHERE description LIKE 'DDL%'") == 5);
  for (const auto& file : shop.trail_files()) CHECK(read_file(file) != Containing{"hidden"});
}

TEST_CASE(
    "synthetic Oracle: kills while a table is stopped, and while it catches up, lose and repeat nothing") {
  SyntheticShop shop;
  // Each commit is synced in a trail file of its own, and so is a point to be killed at.
  shop.adit("SET TRAIL_FILE_SIZE 1KB\nPREPARE SCHEMA shop");
  Lines expected;
  for (int id = 1; id <= 8; ++id) {
    if (id == 2) shop.logs.ddl(alter_table, orders_object, "ORDERS", "ALTER TABLE orders MOVE");
    const int transaction = shop.logs.begin();
    shop.logs.insert(transaction, orders_object, {number(id), std::string(1500, 'x')});
    if (id % 3 == 0) shop.archive();
    shop.logs.insert(transaction, notes_object, {number(id), std::string(1500, 'x')});
    shop.logs.commit(transaction);
    expected.push_back(std::to_string(id));
  }
  shop.archive();
  for (int pass = 0; pass < 2; ++pass) {
    Command command = shop.command({"SYNC", "MINE"});
    command.environment.emplace_back("ADIT_FAILPOINT=trail_synced:4");
    int kills = 0;
    while (kills < 30 && run(command).status != 0) ++kills;
    CHECK(kills > 0);
    CHECK(kills < 30);
    write_file(shop.path("dictionary.json"), synthetic::dictionary(shop.logs.scn - 1, shop.tables));
  }
  shop.adit("SYNC");
  CHECK(shop.order_ids() == expected);
  CHECK(shop.rows("shop_notes", "new_id") == expected);
}

TEST_CASE("synthetic Oracle: a change that only a newer dictionary shows is adopted, and named") {
  SyntheticShop shop;
  shop.order(1);
  shop.archive();
  shop.adit("PREPARE SCHEMA shop\nEXCLUDE COLUMN shop.notes.secret\nSYNC");
  shop.tables[0].partitions.push_back(102);
  shop.tables[1].columns[1].name = "PLAIN";
  shop.export_dictionary();
  shop.archive();
  CHECK(shop.try_adit("SYNC").err == Containing{"SHOP.ORDERS: the dictionaries of SCN 1000 and 1004 differ"});
  shop.logs.commit_insert(102, {number(2)});
  shop.logs.commit_insert(notes_object, {number(1), "hidden"});
  shop.archive();
  shop.export_dictionary();
  shop.archive();
  CHECK(shop.try_adit("SYNC").err != Containing{"differ"});
  CHECK(shop.order_ids() == Lines{"1", "2"});
  for (const auto& file : shop.trail_files()) CHECK(read_file(file) != Containing{"hidden"});
}

TEST_CASE("synthetic Oracle: each kind of value reaches PostgreSQL") {
  Pipeline pipeline({Engine::sqlite, Engine::postgres});
  const synthetic::Table table{1,
                               "KINDS",
                               {{"N", 2, R"(,"precision":5,"scale":2)"},
                                {"D", 12},
                                {"L", 231, R"(,"scale":6)"},
                                {"T", 180, R"(,"scale":9)"},
                                {"F", 100},
                                {"B", 252},
                                {"R", 23},
                                {"U", 1, R"(,"charset-form":2,"charset-id":2000)"}}};
  synthetic::Logs logs;
  write_file(pipeline.path("dictionary.json"), synthetic::dictionary(logs.scn, {table}));
  const std::string date = "\x78\x64\1\1\1\1\1";
  logs.commit_insert(
      1, {number("-1.5"), date, date, date + "\1\1\1\1", "\xbf\xc0\1\1", "\1", "\xff", "\x20\xac"});
  write_file(pipeline.path("logs/1"), logs.end_log());
  pipeline.adit(
      "SET MINE_DATABASE oracle-redo:logs\nSET MINE_DICTIONARY dictionary.json\nPREPARE SCHEMA shop\nSYNC");
  CHECK(pipeline.target().line("SELECT concat_ws('|', new_n, new_d, new_l AT TIME ZONE 'UTC', new_t, new_f, "
                               "new_b, new_r, new_u) FROM shop.kinds") ==
        "-1.50|2000-01-01 00:00:00|1999-12-31 23:00:00|2000-01-01 00:00:00.016843009|1.5000306|t|\\xff|€");
}

TEST_CASE("synthetic Oracle: AS OF starts in the past, and is the way past what is not understood") {
  SyntheticShop shop;
  synthetic::Logs& logs = shop.logs;
  const int early = logs.begin();
  logs.insert(early, orders_object, {number(1)});
  logs.commit_insert(notes_object, {number(1)});
  const std::string first = logs.end_log();
  shop.export_dictionary();
  logs.insert(early, orders_object, {number(2)});
  logs.commit(early);
  shop.archive();
  CHECK(shop.try_adit("PREPARE AS OF 1001 TABLE shop.orders") == Refusal{1, {"oldest log begins"}});
  CHECK(shop.try_adit("PREPARE TABLE shop.orders\nSYNC") == Refusal{1, {"began before the first log"}});
  write_file(shop.log_file(1), first);
  shop.adit("SYNC\nPREPARE AS OF 0 TABLE shop.notes\nSYNC");
  CHECK(shop.order_ids() == Lines{"1", "2"});
  CHECK(shop.rows("shop_notes", "new_id") == Lines{"1"});

  shop.order(3);
  logs.add({{19, 1, {"image"}, 101}});
  const int64_t past = logs.scn + 1;
  shop.order(4);
  shop.archive();
  CHECK(shop.try_adit("SYNC") ==
        Refusal{1, {"SHOP.ORDERS", "direct load", "0x000003.00000003.002c", fmt::format("AS OF {}", past)}});
  CHECK(shop.order_ids() == Lines{"1", "2", "3"});
  shop.adit(fmt::format("UNPREPARE TABLE shop.orders\nPREPARE TABLE shop.orders AS OF {}\nSYNC", past));
  CHECK(shop.order_ids() == Lines{"1", "2", "3", "4"});
  Pipeline other(sqlite_to_sqlite);
  other.source().execute("CREATE TABLE t (id integer)");
  CHECK(other.try_adit("PREPARE AS OF soon TABLE t") == Refusal{2, {"SCN"}});
  CHECK(other.try_adit("PREPARE AS OF 5 TABLE t") == Refusal{1, {"AS OF cannot be used"}});
}

TEST_CASE("synthetic Oracle: preparing again repeats nothing, and AS OF leads past a gap") {
  SyntheticShop shop;
  shop.order(1);
  shop.archive();
  shop.adit("PREPARE TABLE shop.orders\nSYNC\nUNPREPARE ALL\nPREPARE TABLE shop.orders\nSYNC");
  shop.order(2);
  shop.logs.end_log();
  const int64_t commit = shop.order(3);
  shop.archive();
  const Outcome outcome =
      shop.try_adit(fmt::format("UNPREPARE ALL\nPREPARE TABLE shop.orders AS OF {}\nSYNC", commit));
  CHECK(outcome == Success{});
  CHECK(outcome.err == Containing{"DDL between the two would go unseen"});
  CHECK(shop.order_ids() == Lines{"1", "3"});
}

TEST_CASE("synthetic Oracle: the SQL for logging needs no dictionary, and names the tables that lack it") {
  SyntheticShop shop;
  const std::string dictionary = read_file(shop.path("dictionary.json"));
  std::filesystem::remove(shop.path("dictionary.json"));
  CHECK(shop.adit("ORACLE SQL LOGGING") == Containing{"ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;"});
  const std::string logs_all = R"("obj":100,"con":1,"type":17)";
  write_file(shop.path("dictionary.json"),
             std::string(dictionary).replace(dictionary.find(logs_all), 9, R"("obj":1)"));
  const std::string sql = shop.adit("PREPARE SCHEMA shop\nORACLE SQL LOGGING");
  CHECK(sql == Containing{R"(ALTER TABLE "SHOP"."ORDERS" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;)"});
  CHECK(sql != Containing{R"(ALTER TABLE "SHOP"."NOTES")"});
}

TEST_CASE("synthetic Oracle: the wizard asks for the dictionary") {
  SyntheticShop shop;
  shop.order(1);
  shop.archive();
  std::filesystem::remove(shop.ddc_file());
  shop.try_adit("SETUP WIZARD\n\noracle-redo:logs\ndictionary.json\n" + std::string(40, '\n'));
  CHECK(read_file(shop.ddc_file()) == Containing{"SET MINE_DICTIONARY dictionary.json"});
}

}  // namespace adit::test

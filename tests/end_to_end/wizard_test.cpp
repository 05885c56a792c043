#include "tests/end_to_end/items.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/sqlite_client.hpp"
#include "tests/support/terminal.hpp"

namespace adit::test {
namespace {

// A pipeline's databases, and no DDC file.
struct Unconfigured : Pipeline {
  explicit Unconfigured(const Route& route) : Pipeline(route) {
    std::filesystem::remove(ddc_file());
    source().execute(create_item);
    source().execute("INSERT INTO item VALUES (1, 'lamp', 5)");
  }

  Outcome answer(const Lines& answers, const std::string& line_end = "\n") const {
    Command wizard = command({"SETUP", "WIZARD"});
    for (const std::string& line : answers) wizard.input.append(line).append(line_end);
    return run(wizard);
  }

  // From the source on, the answers that take every default up to the summary; then `rest`.
  Lines plainly(Lines first, const Lines& rest) {
    first.push_back(source().url());
    first.push_back(target().url());
    first.resize(first.size() + 11);
    first.insert(first.end(), rest.begin(), rest.end());
    return first;
  }
};

TEST_CASE("the wizard's defaults give a running pipeline") {
  Unconfigured pipeline(each_route());
  REQUIRE(pipeline.answer(pipeline.plainly({""}, {"", ""})) == Success{});
  CHECK(pipeline.is_running("MINE"));
  CHECK(pipeline.is_running("APPLY"));
  deliver_item(pipeline, 2);
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"I|2"});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"# The source."});
  CHECK(read_file(pipeline.path("adit-next-steps.txt")) == Containing{"adit UNPREPARE ALL"});
}

TEST_CASE("the wizard asks for the dialect of an ODBC target") {
  Unconfigured pipeline(sqlite_to_sqlite);
  Lines answers = {"",
                   pipeline.source().url(),
                   "odbc:Driver=SQLite3;Database=" + pipeline.path("target.db").string(),
                   "sqlite",
                   "",
                   "",
                   "",
                   "load"};
  answers.resize(answers.size() + 8);
  answers.emplace_back("no");
  REQUIRE(pipeline.answer(answers) == Success{});
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"L|1"});
}

TEST_CASE("the wizard sets up both machines") {
  Unconfigured pipeline(sqlite_to_sqlite);
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  Lines answers = {"", pipeline.source().url(), "Remote", "", address, "https://x", "localhost",
                   "", "sqlite:target.db",      "",       "", "load"};
  answers.resize(answers.size() + 8);
  const Outcome near = pipeline.answer(answers);
  REQUIRE(near == Success{});
  CHECK(near.out == Containing{"Copy adit-apply.ddc"});
  pipeline.adit("SYNC MINE");
  run_or_throw(pipeline.command({"--ddcfile", "adit-apply.ddc", "SYNC"}));
  CHECK(pipeline.stage_rows("item", "operation, new_id") == Lines{"L|1"});

  const std::string text = read_file(pipeline.ddc_file());
  const std::string token = text.substr(text.find("NETWORK_TOKEN ") + 14, 64);
  const std::string url = "https://" + address;
  const Outcome far = pipeline.answer(
      {"second.ddc", "remote", url, "", "wrong", url, "", token, "sqlite:second.db", "", "", "no"});
  REQUIRE(far == Success{});
  CHECK(far.err == Containing{"token is missing or wrong"});
  CHECK(near.describe() + far.describe() != Containing{token});
  run_or_throw(pipeline.command({"--ddcfile", "second.ddc", "SYNC"}));
  CHECK(pipeline.adit("LIST TRAIL") == Containing{"APPLY@"});
  CHECK(open_sqlite(pipeline.path("second.db"))->line("SELECT applied_scn > 0 FROM adit_position") == "1");
}

TEST_CASE("each of the wizard's answers reaches the stage table, however the lines are typed") {
  Unconfigured pipeline(each_source(Engine::postgres));
  pipeline.source().execute(R"(CREATE TABLE "Odd, one" (a integer); CREATE TABLE scratch (a integer))");
  const std::string schema = pipeline.source().default_schema();
  Lines answers = {
      "\xEF\xBB\xBF", pipeline.source().url(), pipeline.target().url(), "sqlite:second.db", "NONE",
      "'my csv'"};
  for (const Lines& more : {
           Lines{"N", " Load ", "file"},
           Lines{schema + ",item", "SCRATCH", "item.NAME", R"("Odd, one")", "stage.odd"},
           Lines{R"(item "Odd, one")", "custom", "", "OLD.stock <> NEW.stock", "", "a", "a > 0 # positive"},
           Lines{"item", "", "new", "no", "", "", "-"},
           Lines{"yes", "no", "yes", "no", "yes", "op", "-", "", "", "-", "-"},
           Lines{"-", "-", "", "-", "-", "-", "-", "-", "-", "-", "-", "yes", "no"},
       })
    answers.insert(answers.end(), more.begin(), more.end());
  REQUIRE(pipeline.answer(answers, "\r\n") == Success{});
  CHECK(!pipeline.is_running("MINE"));
  CHECK(read_file(pipeline.path("APPLY.sql")) == Containing{"CREATE TABLE stage.odd"});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"LOAD NODDL"});

  pipeline.adit("SYNC");
  pipeline.source().execute(R"(UPDATE item SET name = 'x'; UPDATE item SET stock = 4; DELETE FROM item;
                               INSERT INTO "Odd, one" VALUES (0), (7); INSERT INTO scratch VALUES (1))");
  pipeline.adit("SYNC");
  CHECK(pipeline.target().column_names(pipeline.stage_table("item")) ==
        "op|commit_scn|change_seq|effective_user|old_id|id|old_stock|stock");
  CHECK(pipeline.stage_rows("item", "op, stock") == Lines{"L|5", "U|4"});
  CHECK(pipeline.target().lines("SELECT new_a FROM stage.odd") == Lines{"7"});
  CHECK(pipeline.adit("LIST PREPARE") != Containing{"scratch"});
  CHECK(std::filesystem::exists(pipeline.path("second.db")));
  CHECK(std::filesystem::exists(pipeline.path("my csv")));
}

TEST_CASE("on a terminal the wizard asks again with the reason, and never shows a password") {
  Unconfigured pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute(
      "CREATE ROLE wizard LOGIN SUPERUSER PASSWORD 'open @/sesame'; CREATE VIEW shelf AS SELECT 1");
  const std::string url = replace_all(pipeline.source().url(), "//postgres@", "//wizard@");
  Terminal terminal(pipeline.command());
  std::string screen;
  for (const auto& [shown, typed] :
       std::vector<std::pair<std::string, std::string>>{{"adit> ", "setup wizard"},
                                                        {"[adit.ddc]: ", "shop.ddc"},
                                                        {"Source database: ", "postgress://x"},
                                                        {"did you mean", ""},
                                                        {"no default", url},
                                                        {"(not shown): ", "wrong sesame"},
                                                        {"authentication failed", url},
                                                        {"(not shown): ", "open @/sesame"},
                                                        {"[sqlite:stage.db]: ", "sqlite:no/folder.db"},
                                                        {"folder.db", ""},
                                                        {"Another target database [none]: ", ""},
                                                        {"CSV files [none]: ", ""},
                                                        {"[yes]: ", "perhaps"},
                                                        {"answer yes or no", ""},
                                                        {"[now]: ", "l"},
                                                        {"[neither]: ", "run"},
                                                        {"[public]: ", "itme"},
                                                        {"did you mean", "shelf"},
                                                        {"is a view", "item"},
                                                        {"table.column [none]: ", "item.colour"},
                                                        {"no such column", ""},
                                                        {"another name [none]: ", ""},
                                                        {"filter [none]: ", "item"},
                                                        {"[all]: ", ""},
                                                        {"ALL [none]: ", "stock >"},
                                                        {"Warning: ", "stock > 'many'"},
                                                        {"Warning: ", "stock > 0"},
                                                        {"stage table [none]: ", ""},
                                                        {"Write this to shop.ddc? (yes/no) [yes]: ", ""},
                                                        {"background? (yes/no) [yes]: ", "no"},
                                                        {"adit> ", "SYNC"},
                                                        {"In sync", "EXIT"}}) {
    screen += terminal.read_through(shown);
    if (!shown.ends_with(": ") && !shown.ends_with("> ") && shown != "In sync")
      screen += terminal.read_through("\n");
    if (shown == "In sync") screen += terminal.read_through("adit> ");
    terminal.type(typed + "\n");
  }
  CHECK(terminal.wait() == 0);
  CHECK(screen != Containing{"sesame"});
  CHECK(screen == Containing{"password=***"});
  using std::filesystem::perms;
  CHECK(std::filesystem::status(pipeline.path("shop.ddc")).permissions() ==
        (perms::owner_read | perms::owner_write));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(pipeline.path(""))) {
    CAPTURE(entry.path());
    if (entry.is_regular_file() && entry.path().filename() != "shop.ddc")
      CHECK(read_file(entry) != Containing{"sesame"});
  }
  CHECK(open_sqlite(pipeline.path("stage.db"))->lines("SELECT operation, new_id FROM public_item") ==
        Lines{"L|1"});
}

TEST_CASE("the wizard leaves no trace when it is interrupted, declined, or its answers are out of step") {
  Unconfigured pipeline(sqlite_to_sqlite);
  const auto files = list_folder(pipeline.path(""));
  const Lines catalogue = pipeline.source().catalogue();
  CHECK(pipeline.answer(pipeline.plainly({""}, {"no"})).out == Containing{"Nothing is written"});
  CHECK(pipeline.answer({"", "source.db"}) == Refusal{1, {"input ended", "Target database"}});
  Lines misspelt = pipeline.plainly({""}, {"", "", "", "", "", ""});
  misspelt[8] = "itme";
  CHECK(pipeline.answer(misspelt) == Refusal{1, {"itme", "ten answers"}});

  Terminal terminal(pipeline.command({"SETUP", "WIZARD"}));
  terminal.read_through("[adit.ddc]: ");
  terminal.type("\n");
  terminal.read_through("Source database: ");
  terminal.type("\x03");
  CHECK(terminal.wait() == 1);
  CHECK(list_folder(pipeline.path("")) == files);
  CHECK(pipeline.source().catalogue() == catalogue);
}

TEST_CASE("the wizard replaces a DDC file only when told to, and never one that is installed") {
  Unconfigured pipeline(sqlite_to_sqlite);
  write_file(pipeline.ddc_file(), "# mine\n");
  CHECK(pipeline.answer(pipeline.plainly({""}, {"", "no"})) == Success{});
  CHECK(pipeline.answer(pipeline.plainly({"adit.ddc", "", "other.ddc"}, {"", "no"})) == Success{});
  CHECK(read_file(pipeline.ddc_file()) == "# mine\n");
  CHECK(read_file(pipeline.path("adit-2.ddc")) == read_file(pipeline.path("other.ddc")));

  CHECK(pipeline.answer(pipeline.plainly({"adit.ddc", "yes"}, {"", "no"})) == Success{});
  CHECK(read_file(pipeline.path("adit.ddc.old")) == "# mine\n");
  pipeline.adit("SYNC");
  CHECK(pipeline.answer({"adit.ddc"}) == Refusal{1, {"UNPREPARE ALL"}});
}

TEST_CASE("the wizard gives stage tables a schema of their own in the source's database") {
  Unconfigured pipeline(each_source());
  Lines answers = {"", pipeline.source().url(), pipeline.source().url()};
  answers.resize(answers.size() + 14);
  REQUIRE(pipeline.answer(answers) == Success{});
  deliver_item(pipeline, 2);
  const char* stage = pipeline.source().engine() == Engine::sqlite ? "stage_item" : "stage.item";
  CHECK(pipeline.source().lines(std::string("SELECT new_id FROM ") + stage) == Lines{"2"});
}

TEST_CASE("the wizard writes the file but does not start while an administrator has work to do") {
  Unconfigured pipeline({Engine::postgres, Engine::sqlite});
  pipeline.source().execute("CREATE ROLE apprentice LOGIN PASSWORD 'sesame'");
  Lines answers = pipeline.plainly({""}, {"", ""});
  answers[1] = replace_all(answers[1], "//postgres@", "//apprentice:sesame@");
  const Outcome outcome = pipeline.answer(answers);
  CHECK(outcome == Refusal{3, {"cannot start yet"}});
  CHECK(outcome.out == Containing{"ALTER ROLE apprentice REPLICATION;"});
  CHECK(outcome.out + outcome.err != Containing{"sesame"});
  CHECK(read_file(pipeline.ddc_file()) == Containing{"PREPARE SCHEMA public"});
}

}  // namespace
}  // namespace adit::test

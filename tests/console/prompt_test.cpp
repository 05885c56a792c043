#include <clocale>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/completion.hpp"
#include "console/input.hpp"
#include "console/secrets.hpp"
#include "console/status.hpp"
#include "console/status_bar.hpp"
#include "tests/base/property.hpp"
#include "tests/support/files.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

Completion completed(const std::string& line) {
  return complete(line, [](const std::string& what, const std::string&) {
    return what == wanted::table ? std::vector<std::string>{"s.orders", "s.order_lines", "s.\"Two words\""}
                                 : std::vector<std::string>{};
  });
}

std::string choices_after(const std::string& line) {
  return join(completed(line).choices, " ");
}

TEST_CASE("every command of the table is completed, word by word") {
  for (const Command& command : all_commands()) {
    const size_t last = command.name.rfind(' ') + 1;
    CHECK(std::ranges::count(completed(lower(command.name.substr(0, last))).choices,
                             command.name.substr(last)) == 1);
  }
}

TEST_CASE("completion offers what the parser would take next") {
  CHECK(choices_after("ddl create ") == "FILE PRINT RUN");
  CHECK(choices_after("prepare table t rename ") == "TO");
  CHECK(choices_after("cdcaudit table t update ") == "NEW NO OLD YES");
  CHECK(choices_after("set csv_format ") == "CYFILE SPREADSHEET TABLE");
  CHECK(choices_after("sync mine ").empty());
  CHECK(choices_after("synk ").empty());
  CHECK(choices_after("sync # m").empty());
  CHECK(completed("  shu").replacement == "SHUTDOWN ");
  CHECK(completed("reload table S.o").replacement == "s.order");
  CHECK(completed("reload table s.\"two w").replacement == "s.\"Two words\" ");
}

TEST_CASE("completion never loses what was typed") {
  test::check_property(300, [] {
    const std::string line =
        test::any_text({"prepare", "table", "SET", "s", ".", "o", " ", " ", "\"", "'", "#", ";", "é"}, 0, 8);
    const Completion completion = completed(line);
    const auto bare = [](const std::string& word) {
      return lower(replace_all(replace_all(word, "\"", ""), "'", ""));
    };
    RC_ASSERT(bare(completion.replacement).starts_with(bare(line.substr(completion.start))));
  });
}

TEST_CASE("a script has the lines that a DDC file of the same bytes has") {
  const test::TempFolder temp;
  test::check_property(200, [&] {
    const std::string text =
        test::any_text({"\r", "\n", "\r\n", "x", "\n\xEF\xBB\xBFy", std::string(16383, 'z') + "\r"}, 0, 8);
    test::write_file(temp.path() / "script", text);
    const std::optional<File> file = File::open_if_present(temp.path() / "script");
    Script script(file->descriptor(), "script", false);
    std::vector<std::string> lines;
    while (const std::optional<std::string> line = script.next()) lines.push_back(*line);
    RC_ASSERT(lines == split_lines(text));
  });
}

TEST_CASE("a password is masked wherever it stands in a line, sound or not") {
  test::check_property(500, [] {
    const std::string password =
        "QQ" + test::any_text({"QQ", " ", "@", "/", ":", "%20", "'", "#", ";", "="}, 0, 3) + "QQ";
    const std::string url = test::any_flag() ? "postgresql://me:" + password + "@host/db"
                                             : "postgres://host/db?password=" + password;
    const std::string line =
        test::any_of<std::string>({"SET MINE_DATABASE ", "set mine_database=", "ste x ", ""}) +
        (test::any_flag() ? enquote(url, '\'') : url);
    RC_PRE(line.ends_with('\'') || (line.find(" #") == std::string::npos &&
                                    line.find(";#") == std::string::npos));  // That is a comment.
    RC_ASSERT(masked_line(line).find("QQ") == std::string::npos);
  });
  CHECK(masked_line("SET MINE_DATABASE 'postgres://me:x@h/d' # mine") ==
        "SET MINE_DATABASE 'postgres://me:***@h/d' # mine");
  for (const std::string line :
       {"SET MINE_DATABASE postgres://me@h:5432/d # a@b", "SET APPLY_DATABASE sqlite:a@b.db",
        "SET MINE_DATABASE postgres://me:${SECRET}@h/d", "prepare table \"a:b@c\""}) {
    CHECK(masked_line(line) == line);
    CHECK_FALSE(holds_password(line));
  }
}

TEST_CASE("a token is masked however its line is typed, unless it only names a variable") {
  test::check_property(200, [] {
    const std::string line =
        test::any_of<std::string>(
            {"SET NETWORK_TOKEN ", "set network_token=", "memory_set MINE.Network_Token = "}) +
        test::any_text({"QQ", " ", "'", "#", ";", "${", "}"}, 0, 3) + "QQ";
    RC_ASSERT(masked_line(line).find("QQ") == std::string::npos);
    RC_ASSERT(holds_password(line));
  });
  for (const std::string line :
       {"SET NETWORK_TOKEN ${TOKEN}", "SET NETWORK_TOKEN ''", "SHOW NETWORK_TOKEN"}) {
    CHECK(masked_line(line) == line);
    CHECK_FALSE(holds_password(line));
  }
}

TEST_CASE("the bar's text is cut by its width on the screen, and cannot steer the terminal") {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  CHECK(fitted("表é表x", 4) == "表é");
  CHECK(fitted("a\033[2J\n\xff", 20) == "a?[2J??");
  std::setlocale(LC_CTYPE, "C");
}

TEST_CASE("a table is at 100% only when nothing is left") {
  CHECK(TableProgress{{}, {100'000}, {99'999}}.percent() == 99);
  CHECK(TableProgress{{}, {3}, {4}}.percent() == 100);
  CHECK(TableProgress{}.percent() == 100);
  CHECK(duration_text(Milliseconds(3'725'900)) == "1h 2m");
}

}  // namespace
}  // namespace adit

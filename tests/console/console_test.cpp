#include "console/commands.hpp"
#include "console/ddc_file.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/support/files.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

using test::any_flag;
using test::fault_of;

Directive parsed(const std::string& line) {
  Words words(line);
  return parse_command(words).directive;
}

/// A DDC file for a source with the tables s.a, s.b and o.a.
struct EditedFile {
  EditedFile() {
    for (const TableName& table : tables) names.add(table);
  }

  /// Saves the command as the console would, and returns the file's content.
  std::string put(const std::string& line) const {
    DdcFile file(path);
    const Directive directive = parsed(line);
    if (const auto* assignment = std::get_if<Assignment>(&directive)) file.put(*assignment);
    if (const auto* selection = std::get_if<Selection>(&directive)) file.put(*selection, names);
    if (const auto* rule = std::get_if<AuditRule>(&directive)) file.put(*rule, names);
    file.save();
    return read_file(path).value_or("");
  }

  test::TempFolder temp;
  Path path = temp.path() / "adit.ddc";
  std::vector<TableName> tables = {{"s", "a"}, {"s", "b"}, {"o", "a"}};
  NameIndex names;
};

TEST_CASE("lines end in LF, CRLF or CR, after a byte-order mark") {
  CHECK(split_lines("\xEF\xBB\xBFx\r\n\ny\rz") == std::vector<std::string>{"x", "", "y", "z"});
}

TEST_CASE("words keep their quotes together, and end at a semicolon or comment") {
  Words words(" set\t'it''s # so' a#b \"My.\"\"s\".t;  # why");
  CHECK(words.accept("SET"));
  CHECK(words.value("a value") == "it's # so");
  CHECK(words.value("a value") == "a#b");
  CHECK(words.table() == Subject{{"My.\"s", true}, {"t"}});
  CHECK(words.done());
  CHECK(words.comment() == "  # why");
}

TEST_CASE("a command may be spelled in several ways") {
  for (const char* line : {"SET CSV_DIR x", "set csv_dir=x;", "SET mine.CSV_DIR = 'x'", "SET CSV_DIR =x"}) {
    CHECK(text_of(parsed(line)) == "SET CSV_DIR x");
  }
  CHECK(text_of(parsed("prepare noddl offline table s.T load rename to x.y")) ==
        "PREPARE TABLE s.T RENAME TO x.y LOAD NODDL");
}

TEST_CASE("a malformed line is a syntax error that repeats no password") {
  for (const char* line : {"PREPARE", "PREPARE TABLE a.b.c", "PREPARE TABLE a.", "PREPARE TABLE \"\"",
                           "PREPARE SCHEMA s RENAME TO a.b", "SET CSV_DIR 'open", "SET CSV_DIR 'a'b",
                           "SET CSV_DIR \xff", "SET CSV_DIR 'a\nb'", "CDCAUDIT TABLE t INSERT MAYBE", "LIST",
                           "EXIT now", "postgresql://u:hunter2@h", "SET postgresql://u:hunter2@h x",
                           "SET MINE_DATABASE postgresql://u:a hunter2@h", "PREPARE TABLE u:hunter2@a.b.c"}) {
    const std::string message = test::message_of([&] { parsed(line); });
    CAPTURE(std::string(line));
    CHECK(message.starts_with("ERR-1001"));
    CHECK_FALSE(test::mentions(message, "hunter2"));
  }
}

TEST_CASE("every directive parses back from its text") {
  test::check_property(400, [] {
    const auto text = [](int least) {
      return test::any_text({"a", "B", " ", "\t", "'", "\"", ";", "#", "=", "-", ".", ",", "é", "LOAD"},
                            least, 3);
    };
    const auto name = [&] {
      return any_flag() ? Name{text(1), true} : Name{test::any_text({"a", "B", "é", "ALL"}, 1, 2)};
    };
    const Subject subject{name(), any_flag() ? name() : Name{}};
    Selection selection{subject, true, {text(0), ""}, any_flag(), any_flag()};
    if (subject.is_table() && !selection.rename.schema.empty()) selection.rename.table = text(0);
    selection.mirror_on =
        test::any_of<std::set<std::string>>({{}, {every_apply}, {"APPLY"}, {"APPLY2", "APPLY3"}});
    const HandlerRule handler{any_flag() ? subject : Subject{}, "UPDATE", "NO_DATA", {"NEWER", text(1)}};
    for (const Directive& directive :
         std::vector<Directive>{selection, handler, Selection{subject, false}, Assignment{"CSV_DIR", text(0)},
                                AuditRule{subject, "OPCOL", text(0)}}) {
      RC_LOG() << text_of(directive) << "\n";
      RC_ASSERT(parsed(text_of(directive)) == directive);
    }
  });
}

TEST_CASE_FIXTURE(EditedFile, "an edit keeps comments, other lines, CRLF and the byte-order mark") {
  test::write_file(path, "\xEF\xBB\xBF# top\r\nset csv_dir old  # why\r\n\r\nprepare  table s.a;\r\n");
  CHECK(put("SET CSV_DIR new") ==
        "\xEF\xBB\xBF# top\r\nSET CSV_DIR new  # why\r\n\r\nprepare  table s.a;\r\n");
  CHECK(put("SET CSV_DIR ''") == "\xEF\xBB\xBF# top\r\n# why\r\n\r\nprepare  table s.a;\r\n");
}

TEST_CASE_FIXTURE(EditedFile, "a comment straight after a semicolon stays out of the new value") {
  test::write_file(path, "SET CSV_DIR old;#why\n");
  CHECK(test::mentions(put("SET CSV_DIR new"), "#why"));
  CHECK(DdcFile(path).config().settings.folder("CSV_DIR") == temp.path() / "new");
}

TEST_CASE_FIXTURE(EditedFile, "a repeated command changes nothing, however it is spelled") {
  const std::string content =
      "set csv_dir=x\nprepare table s.a rename to z load\ncdcaudit table s.a opcol op";
  test::write_file(path, content);
  for (const char* line : {"SET CSV_DIR 'x'", "PREPARE TABLE S.A", "CDCAUDIT TABLE \"s\".A OPCOL OP"}) {
    CHECK(put(line) == content);
  }
}

TEST_CASE_FIXTURE(EditedFile, "UNPREPARE leaves a line only as an exception to a wider PREPARE") {
  put("PREPARE TABLE s.a");
  CHECK(put("UNPREPARE TABLE s.a").empty());
  put("PREPARE SCHEMA s");
  CHECK(put("UNPREPARE TABLE s.a") == "PREPARE SCHEMA s\nUNPREPARE TABLE s.a\n");
  CHECK(put("UNPREPARE ALL").empty());
}

TEST_CASE("after any PREPAREs and UNPREPAREs, the last that took in a table decides") {
  test::check_property(60, [] {
    const EditedFile file;
    std::map<TableName, bool> expected;
    for (int step = 0; step < 8; ++step) {
      const auto subject =
          test::any_of<std::string>({"TABLE s.a", "TABLE B", "TABLE o.a", "SCHEMA s", "SCHEMA O", "ALL"});
      const bool prepare = subject != "ALL" && any_flag();
      const std::string line = (prepare ? "PREPARE " : "UNPREPARE ") + subject;
      RC_LOG() << line << "\n";
      const std::string content = file.put(line);
      RC_ASSERT(file.put(line) == content);
      const TableName scope = file.names.require(std::get<Selection>(parsed(line)).subject, "");
      const Rules rules(DdcFile(file.path).config(), file.names);
      for (const TableName& table : file.tables) {
        if (within(table, scope)) expected[table] = prepare;
        RC_ASSERT(rules.prepares(table) == expected[table]);
      }
    }
  });
}

TEST_CASE_FIXTURE(EditedFile, "a file with a password becomes private") {
  put("SET MINE_DATABASE postgresql://u:hunter2@h/db");
  CHECK(std::filesystem::status(path).permissions() == std::filesystem::perms{0600});
}

TEST_CASE_FIXTURE(EditedFile, "loading notes the commands that it does not run, and names a bad line") {
  test::write_file(path, "# note\nSYNC\n");
  CHECK(DdcFile(path).idle_lines() == std::vector<size_t>{2});
  test::write_file(path, "\n\nSET LOCK_WAIT soon\n");
  const auto load = [&] { const DdcFile file(path); };
  CHECK(fault_of(load) == Fault::BadSetting);
  CHECK(test::mentions(test::message_of(load), "line 3"));
}

TEST_CASE("docs/commands.md is what HELP MARKDOWN prints") {
  CHECK(test::read_file(test::source_folder() / "docs/commands.md") == reference_page());
}

}  // namespace
}  // namespace adit

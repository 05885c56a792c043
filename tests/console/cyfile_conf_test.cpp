#include <fmt/core.h>

#include "base/text.hpp"
#include "console/cyfile/login.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"

namespace adit::cyfile {
namespace {

using test::mentions;

GroupConf group_with(const std::string& lines) {
  return parse_conf(lines + "\nGROUP_NAME = g { CAPTURE_TABLE = t }", "c").at(0);
}

std::string url_with(const std::string& lines, const std::optional<std::string>& key = {}) {
  return login_of(group_with(lines), "/conf/cyfile.conf", key).url;
}

/// Types groups out in one of the many ways that people do.
class Typist {
 public:
  std::string file(const std::vector<GroupConf>& groups) {
    std::string text = test::any_of<std::string>({"", "\xEF\xBB\xBF"}) + gap();
    for (const GroupConf& group : groups) {
      text += fmt::format("{}{}{}{{{}", key("GROUP_NAME"), group.name, gap(), gap());
      for (const auto& [name, value] : group.values)
        text += fmt::format("{}{}{}", key(name), typed(value), end());
      text += fmt::format("{}{}({}", key("CAPTURE_TABLE"), gap(), gap());
      for (const ListedTable& table : group.tables) {
        text += fmt::format("{}{}{}{}", table.name.text(), table.no_ddl ? " NoDDL" : "",
                            test::any_of<std::string>({",", " ,", line_end_}), gap());
      }
      text += fmt::format("){}}}{}", gap(), gap());
    }
    return text;
  }

 private:
  static std::string spaces() { return test::any_text({" ", "\t", "\xC2\xA0"}, 0, 2); }
  std::string gap() const {
    return test::any_text({" ", line_end_, " # it's (a) = { \xE9" + line_end_}, 0, 2);
  }
  std::string end() const {
    return spaces() + test::any_of<std::string>({line_end_, " # }" + line_end_, " "}) + gap();
  }
  static std::string key(const std::string& name) {
    return (test::any_flag() ? name : lower(name)) + spaces() + "=" + spaces();
  }
  static std::string typed(const std::string& value) {
    const bool plain = value.find_first_of("#'\"};") == std::string::npos && trim(value) == value;
    return plain && test::any_flag() ? value : enquote(value, test::any_flag() ? '"' : '\'');
  }

  std::string line_end_ = test::any_of<std::string>({"\n", "\r\n", "\r"});
};

GroupConf any_group(size_t number) {
  const auto any_value = [] {
    return test::any_text({"a", "é", " ", "#", "=", "'", "\"", "}", ";", "/"}, 1, 6);
  };
  GroupConf group{fmt::format("{}_{}", test::any_flag() ? "Group" : "그룹", number)};
  group.values = {{"DSN", any_value()},
                  {"USER_PW", any_value()},
                  {"DATA_FILE_SIZE", std::to_string(test::any_between(30, 4096))}};
  for (int64_t left = test::any_between(1, 3); left > 0; --left) {
    const Name table =
        test::any_flag() ? Name{fmt::format("t{}", left)} : Name{any_value() + std::to_string(left), true};
    group.tables.push_back({{test::any_flag() ? Name{"s"} : Name{}, table}, test::any_flag()});
  }
  return group;
}

TEST_CASE("cyfile.conf reads the same however it is typed") {
  test::check_property(300, [] {
    std::vector<GroupConf> groups;
    for (int64_t left = test::any_between(1, 3); left > 0; --left) groups.push_back(any_group(left));
    const std::string text = Typist().file(groups);
    RC_LOG(text);
    const bool same = parse_conf(text, "c") == groups;
    RC_ASSERT(same);
  });
}

TEST_CASE("a group's values win over global ones, wherever those stand") {
  const std::vector<GroupConf> groups = parse_conf(R"(
    DSN = shop
    USER_ENCRYPT_PW = sealed
    GROUP_NAME = one { DSN = other  USER_PW = pa#ss;
                       CAPTURE_TABLE = s.t, "a b" NODDL }
    GROUP_NAME = two { CAPTURE_TABLE = t; capture_table = u }
    data_file_size = 30 MB;
    DATA_FILE_PATH = “my files”)",
                                                   "c");
  using Values = std::map<std::string, std::string>;
  CHECK(groups.at(0).values == Values{{"DSN", "other"},
                                      {"USER_PW", "pa#ss;"},
                                      {"DATA_FILE_SIZE", "30"},
                                      {"DATA_FILE_PATH", "my files"}});
  CHECK(groups[0].tables == std::vector<ListedTable>{{{{"s"}, {"t"}}}, {{{}, {"a b", true}}, true}});
  CHECK(groups.at(1).text("USER_ENCRYPT_PW") == "sealed");
  CHECK(groups[1].tables.size() == 2);
  CHECK(groups[1].number("READ_LOG_BLOCK_COUNT") == 40960);
}

TEST_CASE("a brace may touch a number, and a table may stand in single quotes") {
  const auto groups =
      cyfile::parse_conf("DSN=shop\nGROUP_NAME=g{CAPTURE_TABLE='s.\"T\"' DATA_FILE_SIZE=30}", "f");
  CHECK(groups.at(0).values.at("DATA_FILE_SIZE") == "30");
  CHECK(groups.at(0).tables.at(0).name == Subject{{"s"}, {"T", true}});
}

TEST_CASE("cyfile.conf may be saved as UTF-16") {
  std::string wide = "\xFF\xFE";
  for (const char letter : std::string("DSN = caf\xE9\r\nGROUP_NAME = g { CAPTURE_TABLE = t }"))
    wide.append(1, letter).append(1, '\0');
  CHECK(parse_conf(wide, "c").at(0) == group_with("DSN = café"));
}

TEST_CASE("a mistake in cyfile.conf is named with its line, and no password is") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"DATA_FILE_SIZE = 29", "line 2: DATA_FILE_SIZE cannot be '29'"},
      {"DATA_FILE_SIZE = 4097", "from 30 to 4096"},
      {"DATA_FILE_SIZE = 1.000", "a whole number"},
      {"TRANS_SORT_AREA_SIZE = 9", "from 10"},
      {"READ_LOG_BLOCK_COUNT = 99", "from 100"},
      {"UPDATE_BEFORE_VALUE = 2", "0 or 1"},
      {"PROTOCOL = UDP", "or TCP"},
      {"DATA_FILE_PREFIX = ../x", "DATA_FILE_PATH names the folder"},
      {"DATA_FIEL_SIZE = 30", "did you mean DATA_FILE_SIZE"},
      {"DSN = other", "line 2: DSN has another value"},
      {"HOST_IP =", "has no value"},
      {"CAPTURE_TABLE = t", "outside any group"},
      {"GROUP_NAME = G { CAPTURE_TABLE = t }", "line 3: there is already a group g"},
      {"GROUP_NAME = ../x { CAPTURE_TABLE = t }", "needs a name"},
      {"GROUP_NAME = h { }", "has no table"},
      {"GROUP_NAME = h { CAPTURE_TABLE = t", "h has no }"},
      {"GROUP_NAME = h { CAPTURE_TABLE = (t,\nt) }", "line 3: t is listed twice"},
      {"GROUP_NAME = h { CAPTURE_TABLE = (t }", "bracket"},
      {"USER_PW hunter2", "line 2: USER_PW has no ="},
      {"hunter2", "line 2: expected KEY = value"},
      {"hunter2==", "line 2: there is no such key"},
      {"USER_PW = 'hunter2", "not closed"},
      {"USER_PW = hunter2\nUSER_ENCRYPT_PW = x", "both given"},
      {"HOST_PORT = 1 PW=hunter2", "HOST_PORT cannot be"}};
  for (const auto& each : cases) {
    const std::string message = test::message_of([&] { group_with("DSN = shop\n" + each.first); });
    CAPTURE(message);
    CHECK(mentions(message, each.second));
    CHECK_FALSE(mentions(message, "hunter2"));
  }
  CHECK(mentions(test::message_of([] { group_with(""); }), "has no DSN"));
  CHECK(mentions(test::message_of([] { parse_conf("DSN = a", "c"); }), "has no group"));
  CHECK(test::fault_of([] { parse_conf(std::string(5 << 20, ' '), "c"); }) == Fault::Limit);
}

TEST_CASE("the keys of a login make one URL, in which their values stay text") {
  CHECK(url_with("DSN = sqlite:shop.db") == "sqlite:/conf/shop.db");
  CHECK(url_with("DSN = my shop\nHOST_PORT = 5433") == "postgresql:///my%20shop?port=5433");
  CHECK(url_with("DSN = d\nHOST_IP = /run/pg") == "postgresql:///d?host=%2Frun%2Fpg");
  CHECK(url_with("DSN = d\nPROTOCOL = tcp\nHOST_IP = ::1\nUSER_ID = u\nUSER_PW = &a=${b}") ==
        "postgresql:///d?host=%3A%3A1&password=%26a%3D%24%7Bb%7D&user=u");
  CHECK(
      url_with(
          "DSN = postgresql://a@h/d\nPROTOCOL = TCP\nHOST_IP = x\nUSER_ID = u\nTRANS_SORT_AREA_SIZE = 10") ==
      "postgresql:///d?host=h&options=-c%20logical_decoding_work_mem%3D10MB&user=u");
  CHECK(login_of(group_with("DSN = postgresql://u:p@h/d?sslpassword=q"), "/c", {}).public_url ==
        "postgresql:///d?host=h&user=u");
  CHECK(test::fault_of([] { url_with("DSN = d\nPROTOCOL = TCP"); }) == Fault::BadSetting);
  CHECK(test::fault_of([] { url_with("DSN = dbname=d password=p"); }) == Fault::BadUrl);
  CHECK(mentions(test::message_of([] { url_with("DSN = mysql://u:p@h/d"); }), "SET CSV_FORMAT CYFILE"));
}

TEST_CASE("an encrypted password is opened by its key alone") {
  const std::string value = encrypt_password("pässword", "key");
  CHECK(decrypt_password(value, "key") == "pässword");
  const std::string shorter = encrypt_password("p", "key");
  CHECK(shorter.size() == value.size());
  CHECK(shorter.substr(0, 20) != value.substr(0, 20));
  CHECK(mentions(test::message_of([&] { decrypt_password(value, "Key"); }), "does not open"));
  CHECK(mentions(test::message_of([&] { decrypt_password(value.substr(0, 40), "key"); }), "is not a value"));
  CHECK(mentions(test::message_of([&] { url_with("DSN = d\nUSER_ENCRYPT_PW = " + value); }), "add --key"));
}

}  // namespace
}  // namespace adit::cyfile

#include <doctest/doctest.h>

#include "base/database_url.hpp"
#include "base/file.hpp"
#include "base/mysql_url.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

namespace fs = std::filesystem;
using test::fault_of;

/// Everything that a user can be shown of a URL: its masked form, and its name or its refusal.
void check_hidden(const std::string& url) {
  std::string shown = mask_secrets(url) + " ";
  const std::string refusal = test::message_of([&] { shown += DatabaseUrl::parse(url, "/").shown; });
  shown += refusal;
  CAPTURE(shown);
  CHECK_FALSE(test::mentions(shown, "hunter"));
}

TEST_CASE("an SQLite path counts from the folder") {
  const DatabaseUrl url = DatabaseUrl::parse("SQLite:../data/a:b@c.db", "/pipelines/shop");
  CHECK(url.engine == "sqlite");
  CHECK(url.address == "/pipelines/data/a:b@c.db");
  CHECK(url.shown == "sqlite:/pipelines/data/a:b@c.db");
  CHECK(DatabaseUrl::parse("sqlite:/a.db", "/pipelines").address == "/a.db");
}

TEST_CASE("a PostgreSQL URL keeps its password for the client alone") {
  const DatabaseUrl url = DatabaseUrl::parse("Postgres://u:hunter2@h:5433/db", "/");
  CHECK(url.engine == "postgresql");
  CHECK(url.address == "postgres://u:hunter2@h:5433/db");
  CHECK(url.shown == "postgres://u:***@h:5433/db");
}

TEST_CASE("a MySQL URL is decoded, and its paths count from the folder") {
  using mysql::Login;
  const DatabaseUrl url = DatabaseUrl::parse("MariaDB://u%20v:p%2F@w@[::1]:3307/d%3Fb?SSL_CA=ca.pem", "/etc");
  CHECK(url.engine == "mysql");
  CHECK(url.shown == "mariadb://u%20v:***@[::1]:3307/d%3Fb?SSL_CA=ca.pem");
  CHECK(Login::parse(url.address) == Login{.user = "u v",
                                           .password = "p/@w",
                                           .host = "::1",
                                           .port = 3307,
                                           .database = "d?b",
                                           .tls = Login::Tls::VerifyIdentity,
                                           .ca = "/etc/ca.pem"});
  CHECK(Login::parse("mysql://u@/db?socket=s", "/run").socket == "/run/s");
  CHECK(Login::parse("mysql://db1/db").tls == Login::Tls::Preferred);
}

TEST_CASE("any user, password and database survive a MySQL URL") {
  test::check_property(100, [] {
    const auto [user, password, database] = *rc::gen::arbitrary<std::array<std::string, 3>>();
    RC_PRE((user + password + database).find('\0') == std::string::npos);
    const mysql::Login login{.user = user, .password = password, .host = "h", .database = database + "x"};
    RC_ASSERT(mysql::Login::parse(login.url()) == login);
  });
}

TEST_CASE("an ODBC string goes to the driver as it is, and is shown without its secrets") {
  const DatabaseUrl url = DatabaseUrl::parse("ODBC:Driver={A B};Pwd = {a;b=}}c};UID=u;Token=a;b;", "/");
  CHECK(url.engine == "odbc");
  CHECK(url.address == "Driver={A B};Pwd = {a;b=}}c};UID=u;Token=a;b;");
  CHECK(url.shown == "odbc:Driver={A B};Pwd =***;UID=u;Token=***;");
  CHECK(mask_secrets("odbc:DSN=x;PWD=${P};UID=u") == "odbc:DSN=x;PWD=${P};UID=u");
  check_hidden("odbc:Server=https://u:hunter2@h;PWD=hunter&hunter");
  check_hidden("odbc:PWD={hunter;a=hunter");
  CHECK_FALSE(url.can_be_source());
}

TEST_CASE("a folder of redo logs counts from the folder") {
  const DatabaseUrl url = DatabaseUrl::parse("oracle-redo:../redo/", "/pipelines/shop");
  CHECK(url.address == "/pipelines/redo");
  CHECK_FALSE(url.can_be_target());
}

TEST_CASE("what is no usable URL is refused") {
  for (const char* url :
       {"", "shop.db", "sqlite:", "sqlite::memory:", "postgresql:db", "postgresql://[::1/db",
        "postgresql://h/db?colour=red", "postgresql://u:a@b@h/db", "mysql://h", "mysql:///db",
        "mysql://h:0/db", "mysql://h/a/b", "mysql://h/db?colour=red", "mysql://h/db?ssl-mode=on",
        "mysql://h/db?ssl-key=k", "mysql://u:%0@h/db", "mysql://u:%00@h/db", "odbc:", "oracle-redo:"}) {
    CAPTURE(std::string(url));
    CHECK(fault_of([&] { DatabaseUrl::parse(url, "/"); }) == Fault::BadUrl);
  }
  CHECK(test::mentions(test::message_of([] { DatabaseUrl::parse("postgersql://h", "/"); }),
                       "did you mean postgresql?"));
}

TEST_CASE("masking leaves alone what is no secret") {
  for (const char* url : {"postgresql://u@h:5432/db", "postgresql://u:${PASSWORD}@h/db", "sqlite:a:b@c",
                          "postgresql://h:5432/db?user=a@b", "postgresql://h/db?password=${PASSWORD}"}) {
    CHECK(mask_secrets(url) == url);
  }
  CHECK(mask_secrets("postgresql://h/db?password=hunter2&user=u") == "postgresql://h/db?password=***&user=u");
}

TEST_CASE("no message repeats a password, whatever marks it holds") {
  const std::vector<std::string> marks = {"", ":", "@", "/", "?", "=", "&", "#", "%", " ", "\"", "[", "${X}"};
  for (const std::string& first : marks) {
    for (const std::string& second : marks) {
      const std::string password = std::string("hunter").append(first + "hunter").append(second) + "hunter";
      check_hidden("postgresql://u:" + password + "@h/db");
      check_hidden("mysql://u:" + password + "@h/db");
      check_hidden("odbc:DSN=x;PWD={" + password + ";a=hunter}}hunter};UID=u");
    }
  }
}

TEST_CASE("no message repeats the password of a mistyped URL") {
  for (const char* url : {"postgresql:/u:hunter2@h/db", "u:hunter2@h/db", "mysql://u:hunter2@h/db",
                          "postgresql://u:hunter2@[::1/db", "postgresql://u:hunter2@h/db?colour=red",
                          "postgresql://h/db?sslpassword=hunter2", "postgresql://h/db?PASSWORD=hunter%zz",
                          "host=h password=hunter2"}) {
    check_hidden(url);
  }
}

TEST_CASE("no message repeats a password that looks like parameters") {
  check_hidden("postgresql://u:hunter2/a?b=c@h/db");
  check_hidden("postgresql://u:hunter2password=x@h/db");
}

TEST_CASE("no message repeats a password under another spelling of its key") {
  check_hidden("odbc:DSN=x;PWD=hunter2");
  check_hidden("host=h password = hunter2");
  check_hidden("postgresql://h/db?pass%77ord=hunter2");
}

TEST_CASE("replacing a file leaves the new content and no draft") {
  const test::TempFolder temp;
  const Path path = temp.path() / "a";
  CHECK_FALSE(read_file(path));
  replace_file(path, "a longer text");
  replace_file(temp.path() / ".a.new", "the draft of a run that was killed");
  const std::string stamp = file_stamp(path);
  replace_file(path, "short");
  CHECK(read_file(path) == "short");
  CHECK(file_stamp(path) != stamp);
  CHECK(list_folder(temp.path()) == std::vector<std::string>{"a"});
}

TEST_CASE("a replaced file keeps its permissions, unless it now holds a secret") {
  const test::TempFolder temp;
  const Path path = temp.path() / "a";
  replace_file(path, "", true);
  CHECK(fs::status(path).permissions() == fs::perms{0600});
  fs::permissions(path, fs::perms{0664});
  replace_file(path, "plain");
  CHECK(fs::status(path).permissions() == fs::perms{0664});
  replace_file(path, "secret", true);
  CHECK(fs::status(path).permissions() == fs::perms{0600});
}

TEST_CASE("a replaced symbolic link stays one") {
  const test::TempFolder temp;
  replace_file(temp.path() / "real", "old");
  fs::create_symlink("real", temp.path() / "link");
  replace_file(temp.path() / "link", "new");
  CHECK(fs::is_symlink(temp.path() / "link"));
  CHECK(read_file(temp.path() / "real") == "new");
}

TEST_CASE("a file error names the path") {
  const test::TempFolder temp;
  const auto write = [&] { replace_file(temp.path() / "deep/er/a", "text"); };
  CHECK(fault_of(write) == Fault::File);
  CHECK(test::mentions(test::message_of(write), "deep/er"));
  make_folders(temp.path() / "deep/er");
  write();
  CHECK(fault_of([&] { make_folders(temp.path() / "deep/er/a"); }) == Fault::File);
}

}  // namespace
}  // namespace adit

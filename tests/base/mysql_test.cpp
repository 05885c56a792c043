#include "base/mysql.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/text.hpp"
#include "tests/base/failures.hpp"
#include "tests/support/mysql_server.hpp"

namespace adit {
namespace {

mysql::Connection mysql_at(const std::string& url) {
  return mysql::Connection(DatabaseUrl::parse(url, "/"));
}

TEST_CASE("a MySQL connection logs in as its URL says, and sorts its faults") {
  const test::TempFolder folder;
  const std::string certificate = folder.path() / "cert.pem";
  const std::string key = folder.path() / "key.pem";
  test::run_or_throw({.words = {"/usr/bin/openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=a", "-addext",
                                "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate}});
  test::MysqlServer server(
      {"ssl-cert=" + certificate, "ssl-key=" + key, "sql-mode=", "default-time-zone=+05:00"});
  const auto database = server.create_database();
  const std::string name = database->default_schema();
  database->execute(fmt::format(
      "CREATE USER u@localhost IDENTIFIED BY 'hunter/2'; GRANT ALL ON {}.* TO u@localhost", name));
  const std::string url = server.url(name, "u:hunter%2F2");

  mysql::Connection connection = mysql_at(url);
  CHECK(connection.is_mariadb() == test::MysqlServer::is_mariadb());
  CHECK(connection.query("SELECT " + enquote("a\\'😀", '\'') + " || 'b', NULL, from_unixtime(0)") ==
        mysql::Connection::Rows{{"a\\'😀b", "", "1970-01-01 00:00:00"}});
  CHECK(mysql_at(fmt::format("mysql://u:hunter%2F2@/{}?socket={}", name, server.socket().string()))
            .value(mysql::instance_query) == connection.value(mysql::instance_query));

  CHECK(mysql_get_ssl_cipher(mysql_at(url + "?ssl-ca=" + certificate).handle()) != nullptr);
  CHECK(mysql_get_ssl_cipher(mysql_at(url + "?ssl-mode=required").handle()) != nullptr);
  CHECK(test::mentions(test::message_of([&] { mysql_at(url + "?ssl-mode=verify_identity"); }), "ssl-ca"));
  CHECK(test::mentions(test::message_of([&] {
                         mysql_at(replace_all(url, "127.0.0.1", "localhost") + "?ssl-ca=" + certificate);
                       }),
                       "ssl-ca"));

  CHECK(test::fault_of([&] { mysql_at(server.url(name, "u:hunter3")); }) == Fault::NeedsAdministrator);
  CHECK_FALSE(test::mentions(test::message_of([&] { mysql_at(server.url(name, "u:hunter3")); }), "hunter"));
  CHECK(test::mentions(test::message_of([&] { mysql_at(server.url("absent")); }), "CREATE DATABASE"));
  CHECK(test::fault_of([&] { connection.execute("SELECT * FROM mysql.db"); }) == Fault::NeedsAdministrator);
  connection.execute("CREATE TABLE t (a varchar(6) PRIMARY KEY)");
  CHECK(connection.execute("INSERT INTO t VALUES ('hunter')") == 1);
  CHECK(test::fault_of([&] { connection.execute("INSERT INTO t VALUES ('too long')"); }) == Fault::Refused);
  CHECK_FALSE(test::mentions(test::message_of([&] { connection.execute("INSERT INTO t VALUES ('hunter')"); }),
                             "hunter"));

  server.crash();
  CHECK(test::fault_of([&] { connection.execute("DO 1"); }) == Fault::Unreachable);
  CHECK(test::fault_of([&] { mysql_at(url); }) == Fault::Unreachable);
  server.start();
  CHECK(database->read_table({name, "t"}).rows.size() == 1);
}

TEST_CASE("TLS that a MySQL server lacks is done without only if it is merely preferred") {
  test::MysqlServer server({test::MysqlServer::is_mariadb() ? "skip-ssl" : "tls-version="});
  CHECK(mysql_at(server.url("mysql") + "?ssl-mode=preferred").value("SELECT 1") == "1");
  CHECK(test::mentions(test::message_of([&] { mysql_at(server.url("mysql") + "?ssl-mode=required"); }),
                       "ssl-mode"));
}

}  // namespace
}  // namespace adit

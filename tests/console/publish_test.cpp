#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/secrets.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"

namespace adit {
namespace {

Publication publication_in(const std::string& line) {
  Words words(line);
  return std::get<Publication>(parse_command(words).directive);
}

TEST_CASE("a mapping means the same however it is typed") {
  const Publication clean =
      publication_in(R"x(PUBLISH TABLE s.t TO nats://h/q COLUMNS (a, "B, c)") FORMAT SQL)x");
  CHECK(clean.columns == std::vector<Name>{{"a"}, {"B, c)", true}});
  for (const char* rest :
       {R"x(columns(a,"B, c)") format sql;)x", R"x(Format Sql Columns ( a , "B, c)" ) # why)x",
        R"x(COLUMNS a, "B, c)" FORMAT SQL)x"}) {
    CHECK(publication_in(std::string("publish  table s.t to 'nats://h/q' ") + rest) == clean);
  }
}

TEST_CASE("every mapping is saved as a line that parses back to it") {
  test::check_property(200, [] {
    const auto any_name = [](const char* start) {
      const std::string odd = test::any_text({"a", " ", ",", "(", ")", "\"", "'", "#", ";", "."}, 0, 4);
      return Name{start + odd, !odd.empty()};
    };
    Publication publication{{any_name("s"), any_name("t")}};
    publication.url_text =
        "kafka://h/t?sasl.password=" + test::any_text({"p", " ", "'", "#", ";", "%26"}, 1, 4);
    publication.url = BrokerUrl::parse(publication.url_text);
    if (test::any_flag()) publication.columns = {any_name("a"), any_name("b")};
    publication.format = test::any_of<std::string>({"JSON", "SQL", "DEBEZIUM", "DELIMITED"});
    if (publication.format == "DELIMITED")
      publication.delimiter = test::any_text({";", "'", "\t", " ", "#", "é"}, 1, 3);
    const bool same = publication_in(text_of(publication)) == publication;
    RC_ASSERT(same);
  });
}

TEST_CASE("a broker's URL has one identity, whatever its order, letter case and credentials") {
  const BrokerUrl url = BrokerUrl::parse("NATS://me:p%40ss@B.example,[::1]:5/shop.Sales?tls=true");
  CHECK(url.broker() == "nats://[::1]:5,b.example:4222");
  CHECK(url.resolved(url.password) == "p@ss");
  CHECK(same_queue(url, BrokerUrl::parse("nats://[::1]:5,b.example:4222/shop.Sales")));
  CHECK_FALSE(same_queue(url, BrokerUrl::parse("nats://[::1]:5,b.example:4222/shop.sales")));
  for (const char* bad :
       {"amqp://h/q", "nats:///q", "nats://h:0/q", "nats://h:x/q", "nats://h/a.*", "nats://h/a..b",
        "nats://h/$JS.API", "nats://h/q?tsl=true", "nats://h/q?tls", "nats://h/q?replicas=9",
        "nats://h/q?exclusive=maybe", "kafka://h/a/b", "kafka://h,/t"}) {
    CAPTURE(bad);
    CHECK(test::fault_of([&] { BrokerUrl::parse(bad); }) == Fault::BadUrl);
  }
}

TEST_CASE("no secret of a broker's URL is shown, whether the URL is sound or not") {
  test::check_property(600, [] {
    const auto form = test::any_of<std::string>(
        {"nats://me:*@h:1/q", "nats://*@h:1,i:2/q?tls=true", "kafka://me:*@h:1,i:2/t?acks=all",
         "kafka://h:1,i:2/t?sasl.username=a@b&sasl.password=*&acks=all",
         "kafka://h/t?SASL.OAUTHBEARER.CLIENT.SECRET=*", "kafka://h:1/t?ssl.key.pem=*"});
    const bool is_token = form.starts_with("nats://*");
    const std::string marks =
        test::any_text({"@", "/", "?", "=", "#", "%", ",", "+", is_token ? "-" : ":"}, 0, 3);
    const std::string url = replace_all(form, "*", "xyzzy" + marks + "xyzzy");
    std::string shown = masked_line("PUBLISH TABLE t TO " + url);
    try {
      const BrokerUrl parsed = BrokerUrl::parse(url);
      shown += parsed.shown + parsed.broker() + parsed.queue;
    } catch (const Error& error) {
      shown += error.what();
    }
    RC_ASSERT(shown.find("xyzzy") == std::string::npos);
  });
}

}  // namespace
}  // namespace adit

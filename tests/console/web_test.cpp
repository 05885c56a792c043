#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/web/feed.hpp"
#include "console/web/sign_in.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/trail/history.hpp"

namespace adit::web {
namespace {

TEST_CASE("a pass holds only as it was made, for its token and purpose, until it expires") {
  test::check_property(200, [] {
    using std::chrono::seconds;
    const std::string token = test::any_bytes(test::any_between(1, 80));
    const auto purpose = test::any_of<Pass>({Pass::Ticket, Pass::Cookie, Pass::Key});
    const WallTime now(seconds(test::any_between(1, 4'000'000'000)));
    const seconds life(purpose == Pass::Ticket ? 600 : 7 * 86'400);
    const std::string pass = make_pass(token, purpose, now);
    RC_ASSERT(is_valid_pass(token, purpose, pass, now + life - seconds(1)));
    RC_ASSERT(!is_valid_pass(token, purpose, pass, now + life));
    RC_ASSERT(!is_valid_pass(token + "x", purpose, pass, now));
    for (const Pass other : {Pass::Ticket, Pass::Cookie, Pass::Key})
      RC_ASSERT(is_valid_pass(token, other, pass, now) == (other == purpose));
    std::string altered = pass;
    altered.replace(test::any_between(0, std::ssize(pass)), test::any_between(0, 70),
                    test::any_text({"0", "9", "a", ".", "-"}, 0, 2));
    RC_ASSERT(is_valid_pass(token, purpose, altered, now) == (altered == pass));
  });
}

TEST_CASE("only commands about one table count as a mapping's") {
  for (const char* line : {"prepare table a load", "UNPREPARE TABLE a.b", "CDCAUDIT TABLE a UPDATE NEW",
                           "FILTER TABLE a ALL b = 'EXIT'", "EXCLUDE COLUMN a.b", "INCLUDE TABLE a;"}) {
    CHECK_NOTHROW(parse_mapping_line(line));
  }
  for (const char* line : {"", "# PREPARE TABLE a", "SET CSV_DIR x", "READ x", "DDL CREATE FILE x a",
                           "SHUTDOWN ALL", "UNPREPARE ALL", "PREPARE SCHEMA a", "RELOAD TABLE a", "PREVIEW a",
                           "PREPARE TABLE a; EXIT", "PREPARE TABLE a #\nEXIT", "PREPARE TABLE a #\rEXIT"}) {
    CAPTURE(line);
    CHECK(test::fault_of([&] { parse_mapping_line(line); }) == Fault::Syntax);
  }
}

TEST_CASE("the feed shows a text whole, or says that it has cut it between two characters") {
  test::check_property(30, [] {
    const test::TrailFixture trail;
    const std::string text = test::any_text({"a", "é", "€", "<b>"}, 0, 900);
    trail::Writer writer(trail.folder, 0);
    test::TrailFixture::commit(writer, 1, text);
    trail::Glance glance(trail.folder);
    glance.advance(1 << 20);
    const Json value = feed_json(glance, {}, 0, {}).at(0).at("columns").at(0).at("new");
    if (text.size() <= 1000) {
      RC_ASSERT(value.get<std::string>() == text);
      return;
    }
    const std::string start = value.at("cut");
    RC_ASSERT(text.starts_with(start) && start.size() > 996 && is_clean_text(start));
    RC_ASSERT(value.at("bytes").get<size_t>() == text.size());
  });
}

}  // namespace
}  // namespace adit::web

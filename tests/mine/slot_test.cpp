#include "mine/postgresql/slot.hpp"

#include "tests/base/property.hpp"

namespace adit {
namespace {

TEST_CASE("batches end within the log, and decode a bounded multiple of a backlog") {
  test::check_property(300, [] {
    const int64_t limit = test::any_between(32, 1000);
    const postgresql::Slot slot{.restart = 0, .flushed = test::any_between(0, 5000)};
    int64_t position = 0;
    int64_t decoded = 0;
    // The restart point never moves, which is the worst that a server can do.
    while (const std::optional<int64_t> end = postgresql::plan_batch(slot, position, limit)) {
      RC_ASSERT(*end > position);
      RC_ASSERT(*end <= slot.flushed);
      RC_ASSERT(*end - position <= limit + limit / 32);
      position = *end;
      decoded += position;
    }
    RC_ASSERT(decoded <= 3 * position);
  });
}

TEST_CASE("a live tail is streamed, and so is all with a limit of nothing") {
  CHECK_FALSE(postgresql::plan_batch({.restart = 1000, .flushed = 1099}, 1000, 3200));
  CHECK(postgresql::plan_batch({.restart = 1000, .flushed = 9000}, 1000, 3200) == 1100);
  CHECK_FALSE(postgresql::plan_batch({.restart = 1000, .flushed = 9000}, 1000, 0));
}

}  // namespace
}  // namespace adit

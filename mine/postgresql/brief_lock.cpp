#include "mine/postgresql/brief_lock.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit::postgresql {
namespace {

/// The longest that an application's statement queues behind Adit's wait for a lock. It is well below
/// deadlock_timeout, so in a deadlock Adit is the one that gives way.
constexpr int brief_wait_ms = 100;
constexpr Milliseconds between_tries{400};

}  // namespace

std::string name_list(const std::vector<Relation>& leaves) {
  std::vector<std::string> names;
  names.reserve(leaves.size());
  for (const Relation& leaf : leaves) names.push_back("ONLY " + leaf.sql_name());
  return join(names, ", ");
}

void run_locked(Catalog& catalog, const std::vector<Relation>& leaves, const char* mode,
                const std::string& statements, Milliseconds lock_wait) {
  // The weak lock holds up neither readers nor writers, and waiting for it makes an autovacuum give way.
  // The statement's timeout bounds the wait for all the leaves together.
  const std::string locks =
      leaves.empty()
          ? ""
          : fmt::format(
                "SET LOCAL statement_timeout = 2000; LOCK {0} IN SHARE UPDATE EXCLUSIVE MODE;"
                "SET LOCAL statement_timeout = {1}; LOCK {0} IN {2} MODE; SET LOCAL statement_timeout = 0;",
                name_list(leaves), brief_wait_ms + leaves.size() / 10, mode);
  const Clock::time_point deadline = Clock::now() + lock_wait;
  while (true) {
    try {
      catalog.query(
          fmt::format("BEGIN; {} SET LOCAL lock_timeout = {}; {}; COMMIT", locks, brief_wait_ms, statements));
      return;
    } catch (const Error& error) {
      catalog.roll_back();
      if (error.fault() != Fault::Busy || leaves.empty()) throw;
    }
    if (Clock::now() >= deadline) break;
    pause_or_give_up(between_tries);
  }
  const std::string holders = catalog.value(
      "SELECT string_agg(DISTINCT pid::text, ', ') FROM pg_locks WHERE granted AND relation = $1 AND "
      "database = "
      "(SELECT oid FROM pg_database WHERE datname = current_database())",
      {std::to_string(leaves.front().oid)});
  throw Error(Fault::Busy,
              fmt::format("could not get a brief lock on {}, because other transactions kept using it{}",
                          leaves.front().name.text(), holders.empty() ? "" : " (process " + holders + ")"),
              "try again when they have ended, or raise LOCK_WAIT");
}

}  // namespace adit::postgresql

// MariaDB tells where in its log a snapshot stands. MySQL does not, so commits have to stand still for a
// moment. Its global read lock does that without any deadlock, which locks on tables could cause, with the
// application as the victim. But it flushes the tables, and whoever then wants one waits for the statements
// that were using it. So it is taken only at a moment without long statements, and given up quickly.
#include "mine/mysql/read_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "base/text.hpp"

namespace adit::mysql {
namespace {

constexpr Milliseconds longest_read_lock_wait{200};

int64_t place_on_mariadb(Connection& reader) {
  begin_read_view(reader);
  std::map<std::string, std::string> status;
  for (const auto& row : reader.query("SHOW STATUS LIKE 'binlog_snapshot_%'")) status[lower(row[0])] = row[1];
  return binlog::position_of(binlog::file_number(status["binlog_snapshot_file"]),
                             to_integer(status["binlog_snapshot_position"]).value_or(0));
}

/// Whether every statement that is running ends within `time`.
bool statements_are_short(Catalog& catalog, Milliseconds time) {
  const auto running = [&] {
    const Connection::Rows rows = catalog.query(
        "SELECT id, info FROM information_schema.processlist WHERE command IN ('Query', 'Execute') AND id <> "
        "CONNECTION_ID()");
    return std::set(rows.begin(), rows.end());
  };
  auto lasting = running();
  for (const Clock::time_point deadline = Clock::now() + time; !lasting.empty() && Clock::now() < deadline;) {
    pause_or_give_up(Milliseconds(5));
    const auto now = running();
    std::erase_if(lasting, [&](const auto& statement) { return !now.contains(statement); });
  }
  return lasting.empty();
}

/// 0 if this is not the moment.
int64_t place_on_mysql(Connection& reader, Catalog& catalog, Milliseconds patience) {
  if (!statements_are_short(catalog, patience / 100)) return 0;
  Catalog locker(catalog.url());  // The lock ends with it, whatever happens.
  auto locking = std::async(std::launch::async, [&] { locker.execute("FLUSH TABLES WITH READ LOCK"); });
  if (locking.wait_for(longest_read_lock_wait) == std::future_status::timeout) {
    catalog.execute(fmt::format("KILL {}", mysql_thread_id(locker.handle())));
    pause_or_give_up(Milliseconds(1000));
    return 0;
  }
  locking.get();
  begin_read_view(reader);
  return locker.log_status().end;
}

}  // namespace

void begin_read_view(Connection& reader) {
  reader.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  reader.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
}

int64_t begin_placed_read_view(Connection& reader, Catalog& catalog, Milliseconds patience) {
  // Mine may have read a commit that is in the log, and not yet visible.
  const int64_t least = catalog.log_status().end;
  for (const Clock::time_point deadline = Clock::now() + patience; Clock::now() < deadline;) {
    const int64_t position =
        reader.is_mariadb() ? place_on_mariadb(reader) : place_on_mysql(reader, catalog, patience);
    if (position >= least) return position;
    pause_or_give_up(Milliseconds(10));
  }
  throw Error(Fault::Busy, "the source gives no snapshot while a long statement is running",
              "try again when it has ended");
}

}  // namespace adit::mysql

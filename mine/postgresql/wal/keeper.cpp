#include "mine/postgresql/wal/keeper.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mine/postgresql/wal/format.hpp"

namespace adit::wal {
namespace {

constexpr Milliseconds move_period{30'000};
constexpr int64_t move_bytes = int64_t{256} << 20;
constexpr int64_t least_retry_bytes = int64_t{16} << 20;
/// Also when there is nothing new, for a server with idle_replication_slot_timeout.
constexpr Milliseconds idle_move_period{300'000};

/// A confirmation moves the slot at once, but not its restart point. An advance by itself would move that
/// only to the first candidate; after a confirmation, it moves to the last.
void move_slot(const DatabaseUrl& url, const std::string& name, int64_t to, bool release) {
  postgresql::Replication connection(url);
  postgresql::start_slot(connection, name, to, true);
  connection.send_status(to, to, false);
  connection.leave_copy();
  if (release)
    connection.value(
        fmt::format("SELECT pg_replication_slot_advance('{}', '{}')", name, postgresql::format_lsn(to)));
}

}  // namespace

void Keeper::pass_restart_point(int64_t end, uint32_t oldest_open) {
  // The first is where the slot restarts now, and it cannot get past a transaction that has written and stays
  // open. The record does not tell whether that has written, so it is tried each time the log has doubled.
  const std::optional<uint32_t> before = std::exchange(oldest_open_, oldest_open);
  if (!before ||
      (*before == oldest_open && end - restart_ < std::max(2 * (counted_ - restart_), least_retry_bytes)))
    return;
  counted_ = end;
  if (first_point_ == 0) first_point_ = end;
  last_point_ = end;
}

void Keeper::keep(int64_t durable) {
  if (move_.valid() && move_.wait_for(Milliseconds(0)) != std::future_status::ready) return;
  try {
    if (move_.valid()) move_.get();
  } catch (const Error& error) {
    if (error.cause().find("max_wal_senders") == std::string::npos) throw;
    throw Obstacle("the slot cannot be advanced without a second WAL sender: " + error.cause());
  }
  const auto waited = Clock::now() - last_move_;
  if (durable - confirmed_ >= move_bytes || waited >= (durable > confirmed_ ? move_period : idle_move_period))
    begin(durable, true);
}

void Keeper::settle(int64_t durable, bool release) {
  try {
    if (move_.valid()) move_.get();
    if (stop_requested() || (durable == confirmed_ && (!release || first_point_ == 0))) return;
    begin(durable, release);
    move_.get();
  } catch (const Error& error) {
    if (error.fault() != Fault::Interrupted) throw;
  }
}

void Keeper::begin(int64_t durable, bool release) {
  restart_ = postgresql::await_free_slot(catalog_, name_, durable).restart;
  release = release && first_point_ != 0 && first_point_ <= durable;
  if (release) first_point_ = last_point_ > durable ? last_point_ : 0;
  confirmed_ = durable;
  last_move_ = Clock::now();
  move_ = std::async(std::launch::async, move_slot, catalog_.url(), name_, durable, release);
}

}  // namespace adit::wal

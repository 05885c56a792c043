#include "mine/postgresql/wal/feed.hpp"

#include <fmt/core.h>

#include "mine/postgresql/catalog.hpp"

namespace adit::wal {

void Feed::connect(int64_t flushed) {
  flushed_ = flushed;
  asked_.reset();
  try {
    connection_.emplace(url_, postgresql::Replication::Mode::Physical);
    connection_->run("START_REPLICATION PHYSICAL " + postgresql::format_lsn(framer_.wanted()),
                     PGRES_COPY_BOTH);
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    throw Obstacle("the server refuses a physical replication connection: " + error.cause());
  }
}

void Feed::disconnect() {
  framer_.feed({});
  connection_.reset();
}

const Record* Feed::next() {
  try {
    const Record* record = framer_.next();
    while (record == nullptr && receive()) record = framer_.next();
    return record;
  } catch (const Error& error) {
    if (error.fault() == Fault::Unreachable) throw;
    throw Obstacle(fmt::format("the log after SCN {} cannot be read: {}", passed(), error.cause()));
  }
}

bool Feed::receive() {
  const std::optional<std::string_view> message = connection_->receive();
  if (!connection_->copying()) throw postgresql::statement_error(url_, "", "the server ended the stream");
  if (!message) return false;
  asked_.reset();
  Cursor cursor(*message);
  const auto tag = cursor.get<char>();
  const auto lsn = cursor.get<int64_t>();
  const auto end = cursor.get<int64_t>();
  if (tag == 'k') {
    // A server that is shutting down waits until all that it has sent has arrived.
    if (cursor.get<uint8_t>() != 0) connection_->send_status(framer_.wanted(), 0, false);
    return true;
  }
  if (tag != 'w' || lsn != framer_.wanted()) throw_malformed("the server sent something else");
  flushed_ = end;
  cursor.take(8);
  framer_.feed(cursor.rest());
  return true;
}

void Feed::keep_alive() {
  if (!heartbeat_.due()) return;
  connection_->send_status(framer_.wanted(), 0, true);
  if (!asked_) asked_ = Clock::now();
}

bool Feed::answers() const {
  return !asked_ || Clock::now() - *asked_ < postgresql::answer_wait;
}

}  // namespace adit::wal

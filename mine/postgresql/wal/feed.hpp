#pragma once

#include "mine/postgresql/replication.hpp"
#include "mine/postgresql/wal/records.hpp"

namespace adit::wal {

/// The server's records, over the physical replication protocol. It holds no slot, and never claims to have
/// flushed anything, so the server cannot take it for a synchronous standby.
class Feed {
 public:
  Feed(DatabaseUrl url, const Format& format, int64_t start) : url_(std::move(url)), framer_(format, start) {}

  /// Goes on from the last record. The server has at least `flushed` to send. Throws an Obstacle if it
  /// refuses.
  void connect(int64_t flushed);
  void disconnect();

  /// Null if none has arrived. Throws an Obstacle if the log cannot be read.
  const Record* next();
  int64_t passed() const { return framer_.passed(); }
  /// Whether the server is known to have more than has arrived.
  bool is_behind() const { return framer_.wanted() < flushed_; }
  void wait(Milliseconds timeout) { connection_->wait(timeout); }

  /// To be called often; it keeps the server from giving up on the connection.
  void keep_alive();
  bool answers() const;

 private:
  bool receive();

  DatabaseUrl url_;
  Framer framer_;
  std::optional<postgresql::Replication> connection_;
  int64_t flushed_ = 0;
  std::optional<Clock::time_point> asked_;
  Interval heartbeat_{postgresql::heartbeat_period};
};

}  // namespace adit::wal

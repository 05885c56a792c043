#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/postgresql.hpp"
#include "base/wait.hpp"

namespace adit::postgresql {

/// The bytes before the first row of a binary COPY.
constexpr size_t copy_header_size = 19;

/// How often a sender is asked for a sign of life, and how long that may take.
constexpr Milliseconds heartbeat_period{5000};
constexpr Milliseconds answer_wait{1000};

/// A connection to a WAL sender. It takes replication commands and, unless it is physical, SQL.
class Replication {
 public:
  enum class Mode { Logical, Physical };

  explicit Replication(DatabaseUrl url, Mode mode = Mode::Logical);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;
  /// Cancels a `start_copy` on which the server is still at work.
  ~Replication();

  /// Runs one command, calling `meanwhile` now and then while it waits. A request to stop cancels it.
  Result run(const std::string& command, ExecStatusType expected,
             const std::function<void()>& meanwhile = {});
  /// The first value of a query; empty for NULL.
  std::string value(const std::string& query);

  /// Sends a COPY TO STDOUT, and does not wait. If it fails, `receive` throws, and `copying` is then false.
  void start_copy(const std::string& command);
  /// During a COPY: the next message, if one has arrived. It lives until the next call. After the last
  /// one, `copying` is false.
  std::optional<std::string_view> receive();
  bool copying() const { return copying_; }
  /// Tells the sender how far its log has come, and how far it is safe; 0 says nothing.
  void send_status(int64_t received, int64_t safe, bool wants_reply);
  /// Returns when more may have arrived, on timeout, or on a request to stop.
  void wait(Milliseconds timeout) { wait_readable(PQsocket(connection_.get()), timeout); }
  /// Ends streaming, giving the server a moment to take in what was sent and release the slot.
  void end_copy();
  /// Likewise, but waits until the connection takes commands again.
  void leave_copy();

  int backend() const { return PQbackendPID(connection_.get()); }

 private:
  [[noreturn]] void throw_lost() const;
  void finish_command();

  DatabaseUrl url_;
  Connection connection_;
  std::unique_ptr<char, Release> message_;
  bool copying_ = false;
  bool awaits_copy_ = false;
};

}  // namespace adit::postgresql

#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "mine/mysql/catalog.hpp"

struct st_mariadb_rpl;

/// The replication protocol. libmariadb only carries the packets.
namespace adit::mysql {

/// Makes every read of a connection fail, from any thread, and the server's writes too once it is closed.
/// After a plain close, a server that is waiting to send would go on waiting, with its locks.
void break_off(int socket);

/// Above the ids that people give their servers.
constexpr uint32_t least_replica_id = 0x8000'0000;

/// A connection on which the server sends its log, as to a replica.
class Dump {
 public:
  /// With a `server_id` it waits for more at the end of the log, and the server ends any earlier connection
  /// with that id. With 0 it ends there.
  Dump(Catalog& catalog, int64_t from, uint32_t server_id);

  /// Waits for an event's bytes, which live until the next call. Nothing at the end.
  std::optional<std::string_view> receive();
  /// Makes `receive` throw, from another thread.
  void interrupt() const { break_off(socket_.number()); }

 private:
  struct Close {
    void operator()(st_mariadb_rpl* replica) const;
  };

  [[noreturn]] void fail() const;

  Connection connection_;
  /// A copy, since the library closes its own when a read fails.
  Descriptor socket_;
  std::unique_ptr<st_mariadb_rpl, Close> replica_;
};

/// Reads the log from a position between two groups up to its present end.
class LogReader {
 public:
  LogReader(Catalog& catalog, int64_t from)
      : from_(from), dump_(catalog, from, 0), framer_(binlog::askable(from)) {}

  /// The first is the format event of the file. Each lives until the next call.
  std::optional<binlog::Event> next();
  /// The same where the log is known to go on.
  binlog::Event next_due();

 private:
  int64_t from_;
  Dump dump_;
  binlog::Framer framer_;
};

/// Tells the file of that format event from any other that has had its number.
std::string file_stamp_of(const binlog::Event& format);

/// Follows the log without ever blocking its caller. libmariadb can only block, so a thread receives.
class Tail {
 public:
  Tail(Catalog& catalog, int64_t from, uint32_t server_id);
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;
  ~Tail();

  /// Replaces `batch` with the events that have come, each after its size. False if there are none. Throws
  /// what has ended the connection, once all before that has been taken.
  bool take(std::string& batch);
  /// Returns when there may be more to take, on timeout, or on a request to stop.
  void wait(Milliseconds timeout);

 private:
  void receive();
  void wake();

  Dump dump_;
  Descriptor signal_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::string queue_;
  bool awaited_ = false;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace adit::mysql

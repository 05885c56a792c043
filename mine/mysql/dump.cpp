#include "mine/mysql/dump.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <mariadb_rpl.h>
#include <mysqld_error.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <random>
#include <utility>

namespace adit::mysql {
namespace {

/// The thread stops receiving while this much is waiting.
constexpr size_t most_queued_bytes = 1 << 20;

/// A heartbeat each second; checksums as they are in the files; and MariaDB's GTID events. MariaDB leaves out
/// the statements' texts unless it is asked for them.
constexpr const char* replica_variables =
    "SET @master_heartbeat_period = 1000000000, @source_heartbeat_period = 1000000000, "
    "@master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = @@global.binlog_checksum, "
    "@mariadb_slave_capability = 4";

Error dump_ended() {
  return {Fault::Unreachable, "the source has stopped sending its binary log",
          "check that the server is running"};
}

}  // namespace

void break_off(int socket) {
  const linger reset{1, 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  ::shutdown(socket, SHUT_RDWR);
}

void Dump::Close::operator()(st_mariadb_rpl* replica) const {
  mariadb_rpl_close(replica);
}

Dump::Dump(Catalog& catalog, int64_t from, uint32_t server_id)
    : connection_(catalog.url()),
      socket_(::fcntl(mysql_get_socket(connection_.handle()), F_DUPFD_CLOEXEC, 0)),
      replica_(mariadb_rpl_init(connection_.handle())) {
  if (!replica_) throw std::bad_alloc();
  if (socket_.number() < 0) throw_file_error("copy", "a connection's descriptor");
  connection_.execute(replica_variables);
  from = binlog::askable(from);
  const std::string file = fmt::format("{}{:06}", catalog.log_status().stem, from / binlog::file_span);
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_FILENAME, file.c_str(), file.size());
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_START,
                       static_cast<unsigned long>(from % binlog::file_span));
  // For 0 the library would send 1, and the server would cut off the replica that has that id.
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_SERVER_ID,
                       server_id != 0 ? server_id : std::random_device()() | least_replica_id);
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_FLAGS,
                       server_id == 0 ? MARIADB_RPL_BINLOG_DUMP_NON_BLOCK : 0);
  if (mariadb_rpl_open(replica_.get()) != 0) fail();
}

std::optional<std::string_view> Dump::receive() {
  const unsigned long size = mysql_net_read_packet(connection_.handle());
  if (size == packet_error || size == 0) fail();
  const auto* bytes = reinterpret_cast<const char*>(connection_.handle()->net.read_pos);
  if (bytes[0] != 0) return std::nullopt;
  return std::string_view(bytes + 1, size - 1);
}

void Dump::fail() const {
  const std::string message = mysql_error(connection_.handle());
  if (message.find("same server_uuid/server_id") != std::string::npos) {
    throw Error(Fault::Busy, "another copy of this pipeline has begun to read the source's binary log",
                "run only one mine for a pipeline");
  }
  if (mysql_errno(connection_.handle()) != ER_MASTER_FATAL_ERROR_READING_BINLOG) connection_.fail();
  throw gap("the source cannot send its binary log: " + message);
}

std::optional<binlog::Event> LogReader::next() {
  while (true) {
    while (std::optional<binlog::Event> event = framer_.next()) {
      if (event->end > from_ || event->sort == binlog::Sort::Format) return event;
    }
    const std::optional<std::string_view> bytes = dump_.receive();
    if (!bytes) return std::nullopt;
    framer_.feed(*bytes);
  }
}

binlog::Event LogReader::next_due() {
  if (const std::optional<binlog::Event> event = next()) return *event;
  throw dump_ended();
}

std::string file_stamp_of(const binlog::Event& format) {
  return fmt::format("file {} of server {} begun at {}", format.end / binlog::file_span, format.server,
                     format.time);
}

Tail::Tail(Catalog& catalog, int64_t from, uint32_t server_id)
    : dump_(catalog, from, server_id), signal_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (signal_.number() < 0) throw_file_error("create", "an event descriptor");
  thread_ = std::thread([this] { receive(); });
}

Tail::~Tail() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  emptied_.notify_one();
  dump_.interrupt();
  thread_.join();
}

void Tail::receive() {
  try {
    while (const std::optional<std::string_view> bytes = dump_.receive()) {
      std::unique_lock lock(mutex_);
      emptied_.wait(lock, [this] { return queue_.size() < most_queued_bytes || closing_; });
      if (closing_) return;
      put_sized(queue_, *bytes);
      wake();
    }
    throw dump_ended();
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    wake();
  }
}

void Tail::wake() {
  if (std::exchange(awaited_, false)) ::eventfd_write(signal_.number(), 1);
}

bool Tail::take(std::string& batch) {
  batch.clear();
  if (batch.capacity() > 4 * most_queued_bytes) batch.shrink_to_fit();
  const std::lock_guard lock(mutex_);
  if (queue_.empty() && failure_) std::rethrow_exception(failure_);
  batch.swap(queue_);
  emptied_.notify_one();
  return !batch.empty();
}

void Tail::wait(Milliseconds timeout) {
  {
    const std::lock_guard lock(mutex_);
    if (!queue_.empty() || failure_) return;
    awaited_ = true;
  }
  eventfd_t count = 0;
  if (wait_readable(signal_.number(), timeout)) ::eventfd_read(signal_.number(), &count);
}

}  // namespace adit::mysql

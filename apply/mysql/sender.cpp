#include "apply/mysql/sender.hpp"

#include <fmt/core.h>

#include <cstring>

#include "base/appender.hpp"
#include "base/text.hpp"

namespace adit::mysql {
namespace {

/// Beyond this a statement is no faster for each row, and slower to prepare.
constexpr size_t marks_in_a_statement = 8192;
constexpr size_t most_kept_marks = 100'000;
/// The server allows 16,382 over all its sessions by default.
constexpr size_t most_kept_statements = 1000;
constexpr size_t worth_a_thread = size_t{64} << 10;
constexpr size_t longest_plain_value = 64;

/// A power of four, so that a table needs few statements.
size_t rows_at_once(size_t left, size_t width) {
  size_t rows = 1;
  while (rows * 4 <= left && rows * 4 * width <= marks_in_a_statement) rows *= 4;
  return rows;
}

const char* bind_next_value(MYSQL_BIND& bind, const char* at) {
  bind.buffer_type = static_cast<enum_field_types>(static_cast<uint8_t>(*at++));
  bind.buffer_length = 0;
  if (bind.buffer_type == MYSQL_TYPE_NULL) return at;
  bind.buffer_length = load<uint32_t>(at);
  bind.buffer = const_cast<char*>(at + sizeof(uint32_t));
  return at + sizeof(uint32_t) + bind.buffer_length;
}

}  // namespace

void Batch::add(enum_field_types type, std::string_view value) {
  Appender out(bytes_, 1 + sizeof(uint32_t) + value.size());
  out.put(static_cast<uint8_t>(type));
  out.put(static_cast<uint32_t>(value.size()));
  out.bytes(value);
}

Sender::Sender(Connection& connection)
    : connection_(connection),
      packet_bytes_(to_integer(connection.value("SELECT @@max_allowed_packet")).value_or(0)) {}

void Sender::send(const std::string& insert, size_t width, Batch batch) {
  finish();
  if (batch.size() < worth_a_thread) return insert_rows(insert, width, batch);
  work_ = std::async(std::launch::async,
                     [this, insert, width, rows = std::move(batch)] { insert_rows(insert, width, rows); });
}

void Sender::finish() {
  if (work_.valid()) work_.get();
}

void Sender::require_room(size_t bytes, const char* what) const {
  if (bytes < packet_bytes_) return;
  throw Error(Fault::Limit,
              fmt::format("{} has {} bytes, and max_allowed_packet of {} is {}", what, bytes,
                          connection_.url().shown, packet_bytes_),
              "raise that setting of the server and start again; nothing is lost");
}

void Sender::insert_rows(const std::string& insert, size_t width, const Batch& batch) {
  // A value takes at most three times its room in a batch, for a NULL.
  const bool oversized = 3 * batch.size() >= packet_bytes_;
  const char* at = batch.bytes_.data();
  for (size_t left = batch.rows_; left > 0;) {
    const size_t rows = oversized ? 1 : rows_at_once(left, width);
    MYSQL_STMT* statement = prepared(insert, width, rows);
    binds_.resize(rows * width);
    const char* const start = at;
    for (MYSQL_BIND& bind : binds_) at = bind_next_value(bind, at);
    if (mysql_stmt_bind_param(statement, binds_.data()) != 0) connection_.fail(statement);
    if (3 * static_cast<size_t>(at - start) >= packet_bytes_) send_long_values(statement);
    if (mysql_stmt_execute(statement) != 0) connection_.fail(statement);
    refuse_warnings();
    left -= rows;
  }
}

MYSQL_STMT* Sender::prepared(const std::string& insert, size_t width, size_t rows) {
  if (const auto found = statements_.find({insert, rows}); found != statements_.end())
    return found->second.get();
  if (marks_ > most_kept_marks || statements_.size() == most_kept_statements) {
    statements_.clear();
    marks_ = 0;
  }
  const std::string row = fmt::format("({})", join(std::vector<std::string>(width, "?"), ","));
  const std::string sql = insert + join(std::vector(rows, row), ",");
  Statement statement(mysql_stmt_init(connection_.handle()));
  if (!statement) connection_.fail();
  if (mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0) connection_.fail(statement.get());
  marks_ += rows * width;
  return (statements_[{insert, rows}] = std::move(statement)).get();
}

/// Each value then has a packet's room to itself.
void Sender::send_long_values(MYSQL_STMT* statement) {
  for (unsigned index = 0; index < binds_.size(); ++index) {
    std::string_view value(static_cast<const char*>(binds_[index].buffer), binds_[index].buffer_length);
    if (value.size() <= longest_plain_value) continue;
    require_room(value.size(), "a value");
    while (!value.empty()) {
      const size_t size = std::min(value.size(), packet_bytes_ / 2);
      if (mysql_stmt_send_long_data(statement, index, value.data(), size) != 0) connection_.fail(statement);
      value.remove_prefix(size);
    }
  }
}

void Sender::refuse_warnings() {
  if (mysql_warning_count(connection_.handle()) == 0) return;
  const std::vector<std::string> warning = connection_.query("SHOW WARNINGS LIMIT 1").at(0);
  const Error error =
      statement_error(connection_.url(), static_cast<unsigned>(std::stoul(warning[1])), warning[2]);
  throw Error(Fault::Refused, error.cause(), error.cure());
}

}  // namespace adit::mysql

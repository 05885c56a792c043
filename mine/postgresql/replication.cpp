#include "mine/postgresql/replication.hpp"

#include <poll.h>

#include "base/bytes.hpp"
#include "change/calendar.hpp"

namespace adit::postgresql {

Replication::Replication(DatabaseUrl url, Mode mode)
    : url_(std::move(url)),
      connection_(PQconnectdb(
          (connection_string(url_) + "&replication=" + (mode == Mode::Physical ? "true" : "database"))
              .c_str())) {
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    throw connection_error(url_, PQerrorMessage(connection_.get()));
  if (mode == Mode::Physical) return;
  // With row security on, a load could quietly miss rows; with it off, that is an error.
  run(std::string(session_settings) + "; SET search_path = ''; SET row_security = off; SET jit = off",
      PGRES_COMMAND_OK);
}

Replication::~Replication() {
  if (awaits_copy_) PQrequestCancel(connection_.get());
}

Result Replication::run(const std::string& command, ExecStatusType expected,
                        const std::function<void()>& meanwhile) {
  PGconn* connection = connection_.get();
  if (PQsendQuery(connection, command.c_str()) == 0) throw_lost();
  Result last;
  while (true) {
    while (PQisBusy(connection) != 0) {
      wait(Milliseconds(500));
      if (stop_requested()) PQrequestCancel(connection);
      pause_or_give_up({});
      if (meanwhile) meanwhile();
      if (PQconsumeInput(connection) == 0) throw_lost();
    }
    Result next(PQgetResult(connection));
    if (!next) break;
    last = std::move(next);
    copying_ = PQresultStatus(last.get()) == PGRES_COPY_BOTH || PQresultStatus(last.get()) == PGRES_COPY_OUT;
    if (copying_) break;
  }
  return expect(url_, connection, last.release(), expected);
}

std::string Replication::value(const std::string& query) {
  const Result result = run(query, PGRES_TUPLES_OK);
  return PQntuples(result.get()) == 0 ? "" : PQgetvalue(result.get(), 0, 0);
}

void Replication::start_copy(const std::string& command) {
  if (PQsendQuery(connection_.get(), command.c_str()) == 0) throw_lost();
  copying_ = awaits_copy_ = true;
}

std::optional<std::string_view> Replication::receive() {
  if (awaits_copy_) {
    if (PQconsumeInput(connection_.get()) == 0) throw_lost();
    if (PQisBusy(connection_.get()) != 0) return std::nullopt;
    copying_ = awaits_copy_ = false;
    expect(url_, connection_.get(), PQgetResult(connection_.get()), PGRES_COPY_OUT);
    copying_ = true;
  }
  char* bytes = nullptr;
  int size = PQgetCopyData(connection_.get(), &bytes, 1);
  if (size == 0) {
    if (PQconsumeInput(connection_.get()) == 0) throw_lost();
    size = PQgetCopyData(connection_.get(), &bytes, 1);
  }
  message_.reset(bytes);
  if (size > 0) return std::string_view(bytes, size);
  if (size < 0) finish_command();
  return std::nullopt;
}

void Replication::finish_command() {
  copying_ = false;
  expect(url_, connection_.get(), PQgetResult(connection_.get()), PGRES_COMMAND_OK);
  while (Result(PQgetResult(connection_.get()))) {
  }
}

void Replication::send_status(int64_t received, int64_t safe, bool wants_reply) {
  std::string message = "r";
  for (const int64_t field : {received, safe, safe, timestamp_now()}) put(message, field);
  put<uint8_t>(message, wants_reply ? 1 : 0);
  if (PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size())) != 1 ||
      PQflush(connection_.get()) != 0) {
    throw_lost();
  }
}

void Replication::end_copy() {
  PGconn* connection = connection_.get();
  if (PQputCopyEnd(connection, nullptr) != 1 || PQflush(connection) != 0) return;
  // This also runs after a request to stop, which would cut `wait` short.
  const Clock::time_point deadline = Clock::now() + Milliseconds(1000);
  while (Clock::now() < deadline) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(connection, &bytes, 1);
    message_.reset(bytes);
    if (size < 0) return;
    pollfd socket{PQsocket(connection), POLLIN, 0};
    if (size == 0 && (::poll(&socket, 1, 100) < 0 || PQconsumeInput(connection) == 0)) return;
  }
}

void Replication::leave_copy() {
  if (PQputCopyEnd(connection_.get(), nullptr) != 1 || PQflush(connection_.get()) != 0) throw_lost();
  while (copying_) {
    if (!receive() && copying_) wait(Milliseconds(500));
    pause_or_give_up({});
  }
}

void Replication::throw_lost() const {
  throw statement_error(url_, "", PQerrorMessage(connection_.get()));
}

}  // namespace adit::postgresql

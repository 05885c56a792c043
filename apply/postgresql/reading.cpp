#include "apply/postgresql/reading.hpp"

#include <array>

#include "base/text.hpp"
#include "base/wait.hpp"

namespace adit::postgresql {
namespace {

Result await_next_result(PGconn* connection, const Target::Reading& reading) {
  while (PQisBusy(connection) != 0) {
    if (!wait_readable(PQsocket(connection), Milliseconds(200))) {
      pause_or_give_up({});
      if (reading.waiting) reading.waiting();
    }
    if (PQconsumeInput(connection) == 0) break;  // The result says why.
  }
  return Result(PQgetResult(connection));
}

int64_t take_results(const DatabaseUrl& url, PGconn* connection, const Target::Reading& reading) {
  std::vector<Cell> cells;
  for (bool first = true;; first = false) {
    Result result = await_next_result(connection, reading);
    const int width = PQnfields(result.get());
    if (first && width > 0 && reading.names) {
      std::vector<std::string> names(width);
      for (int index = 0; index < width; ++index) names[index] = PQfname(result.get(), index);
      reading.names(names);
    }
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_SINGLE_TUPLE) {
      while (PQstatus(connection) == CONNECTION_OK && Result(PQgetResult(connection))) {
      }
      result =
          expect(url, connection, result.release(), status == PGRES_TUPLES_OK ? status : PGRES_COMMAND_OK);
      return to_integer(PQcmdTuples(result.get())).value_or(0);
    }
    cells.assign(width, {});
    for (int index = 0; index < width; ++index) {
      if (PQgetisnull(result.get(), 0, index) != 0) continue;
      cells[index] = {
          Form::Text,
          {PQgetvalue(result.get(), 0, index), static_cast<size_t>(PQgetlength(result.get(), 0, index))}};
    }
    if (reading.row) reading.row(cells);
  }
}

}  // namespace

int64_t run_reading(const DatabaseUrl& url, PGconn* connection, const std::string& sql,
                    const Target::Reading& reading) {
  if (PQsendQuery(connection, sql.c_str()) == 0) expect(url, connection, nullptr, PGRES_COMMAND_OK);
  PQsetSingleRowMode(connection);
  try {
    return take_results(url, connection, reading);
  } catch (const std::exception&) {
    // The server would not notice a closed connection before the statement's end.
    if (PQtransactionStatus(connection) == PQTRANS_ACTIVE) {
      const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> cancel(PQgetCancel(connection), &PQfreeCancel);
      std::array<char, 256> failure{};
      PQcancel(cancel.get(), failure.data(), failure.size());
    }
    throw;
  }
}

}  // namespace adit::postgresql

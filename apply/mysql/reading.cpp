#include "apply/mysql/reading.hpp"

#include <fmt/core.h>

#include <charconv>

#include "base/wait.hpp"

namespace adit::mysql {
namespace {

constexpr unsigned charset_of_bytes = 63;

Cell cell_of_field(const MYSQL_FIELD& field, std::string_view text, Scalar& scalar) {
  if (text.data() == nullptr) return {};
  if (field.type == MYSQL_TYPE_DOUBLE) {
    double value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return scalar.set(value);
  }
  if ((field.type == MYSQL_TYPE_DATETIME || field.type == MYSQL_TYPE_TIME) && field.decimals > 0) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  const bool is_blob = field.type >= MYSQL_TYPE_TINY_BLOB && field.charsetnr == charset_of_bytes;
  return {is_blob ? Form::Bytes : Form::Text, text};
}

int64_t take_answer(Connection& connection, const Target::Reading& reading) {
  while (!wait_readable(mysql_get_socket(connection.handle()), Milliseconds(200))) {
    pause_or_give_up({});
    if (reading.waiting) reading.waiting();
  }
  MYSQL* handle = connection.handle();
  if (mysql_read_query_result(handle) != 0) connection.fail();
  if (mysql_field_count(handle) == 0) return static_cast<int64_t>(mysql_affected_rows(handle));
  const Result result(mysql_use_result(handle));
  if (!result) connection.fail();
  const std::span fields(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
  std::vector<std::string> names;
  for (const MYSQL_FIELD& field : fields) names.emplace_back(field.name);
  if (reading.names) reading.names(names);
  std::vector<Cell> cells(fields.size());
  std::vector<Scalar> scalars(fields.size());
  while (char** row = mysql_fetch_row(result.get())) {
    const unsigned long* sizes = mysql_fetch_lengths(result.get());
    for (size_t index = 0; index < cells.size(); ++index)
      cells[index] = cell_of_field(fields[index], {row[index], sizes[index]}, scalars[index]);
    if (reading.row) reading.row(cells);
  }
  if (mysql_errno(handle) != 0) connection.fail();
  return static_cast<int64_t>(mysql_num_rows(result.get()));
}

}  // namespace

int64_t run_reading(Connection& connection, const std::string& sql, const Target::Reading& reading) {
  if (mysql_send_query(connection.handle(), sql.data(), sql.size()) != 0) connection.fail();
  try {
    return take_answer(connection, reading);
  } catch (const Error& error) {
    // The server would not notice a closed connection before the statement's end.
    if (error.fault() == Fault::Interrupted)
      Connection(connection.url()).execute(fmt::format("KILL {}", mysql_thread_id(connection.handle())));
    throw;
  }
}

}  // namespace adit::mysql

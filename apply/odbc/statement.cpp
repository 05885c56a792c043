#include "apply/odbc/statement.hpp"

#include <fmt/core.h>
#include <sqlext.h>

#include <algorithm>

namespace adit::odbc {
namespace {

SQLUSMALLINT number_of(size_t column) {
  return static_cast<SQLUSMALLINT>(column + 1);
}

void start_with(Statement& statement, const Connection& connection, const std::string& sql,
                const std::vector<std::string>& values) {
  const PlainSql plain(sql);
  if (plain.places.empty()) return statement.execute(plain.text);
  HeldRows row{values.size(), connection.is_wide()};
  for (const std::string& value : values) row.add(Slot::Text, value);
  std::vector<Parameter> parameters;
  parameters.reserve(plain.places.size());
  for (const size_t place : plain.places) parameters.push_back({place});
  statement.execute(plain.text, row, parameters, 0, 1);
}

}  // namespace

Statement::Statement(const Connection& connection) : connection_(connection) {
  SQLHANDLE handle = nullptr;
  connection.check(SQLAllocHandle(SQL_HANDLE_STMT, connection.handle(), &handle), SQL_HANDLE_DBC,
                   connection.handle());
  handle_.reset(handle);
}

SQLRETURN Statement::send(const std::string& sql, bool only_prepares) {
  std::string text;
  if (!connection_.is_wide()) {
    text = sql;
    return (only_prepares ? SQLPrepare : SQLExecDirect)(handle_.get(),
                                                        reinterpret_cast<SQLCHAR*>(text.data()), SQL_NTS);
  }
  append_wide(text, sql);
  text.append(2, '\0');
  return (only_prepares ? SQLPrepareW : SQLExecDirectW)(handle_.get(),
                                                        reinterpret_cast<SQLWCHAR*>(text.data()), SQL_NTS);
}

void Statement::execute(const std::string& sql) {
  const SQLRETURN code = send(sql, false);
  check(code);
  has_result_ = code != SQL_NO_DATA;
}

void Statement::execute(const std::string& sql, const HeldRows& rows, std::span<const Parameter> parameters,
                        size_t first, size_t end) {
  SQLHSTMT handle = handle_.get();
  if (sql != prepared_) {
    check(SQLFreeStmt(handle, SQL_RESET_PARAMS));
    check(send(sql, true));
    prepared_ = sql;
  }
  arrays_.clear();
  arrays_.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    ParameterArray& array = arrays_.emplace_back(rows, parameter, first, end);
    check(array.bind(handle, arrays_.size()));
  }
  // A driver may leave the states alone when all went well.
  states_.assign(end - first, SQL_PARAM_SUCCESS);
  processed_ = 0;
  check(SQLSetStmtAttr(handle, SQL_ATTR_PARAMSET_SIZE, as_attribute(end - first), 0));
  check(SQLSetStmtAttr(handle, SQL_ATTR_PARAM_STATUS_PTR, states_.data(), 0));
  check(SQLSetStmtAttr(handle, SQL_ATTR_PARAMS_PROCESSED_PTR, &processed_, 0));
  const SQLRETURN code = SQLExecute(handle);
  check(code);
  has_result_ = code != SQL_NO_DATA;
}

int64_t Statement::finish() {
  SQLLEN changed = 0;
  if (has_result_) check(SQLRowCount(handle_.get(), &changed));
  while (has_result_) {
    const SQLRETURN code = SQLMoreResults(handle_.get());
    check(code);
    has_result_ = code != SQL_NO_DATA;
  }
  check(SQLFreeStmt(handle_.get(), SQL_CLOSE));
  require_all_rows();
  return std::max<SQLLEN>(changed, 0);
}

void Statement::require_all_rows() const {
  const auto failed = [](SQLUSMALLINT state) {
    return state == SQL_PARAM_ERROR || state == SQL_PARAM_UNUSED;
  };
  if (std::ranges::any_of(states_, failed)) {
    throw Error(Fault::Refused, connection_.url().shown + ": the driver left a row out, without saying why",
                "see the database's log; nothing is lost");
  }
  if (states_.size() > 1 && processed_ != states_.size()) {
    throw Error(
        Fault::Statement,
        fmt::format("{}: the driver took {} of {} rows", connection_.url().shown, processed_, states_.size()),
        "use a driver that has arrays of parameters; nothing is lost");
  }
}

size_t Statement::open_result() {
  while (has_result_) {
    SQLSMALLINT width = 0;
    check(SQLNumResultCols(handle_.get(), &width));
    if (width > 0) return width;
    const SQLRETURN code = SQLMoreResults(handle_.get());
    check(code);
    has_result_ = code != SQL_NO_DATA;
  }
  return 0;
}

std::string Statement::column_name(size_t column) const {
  constexpr SQLSMALLINT room = 2048;
  std::string name(room, '\0');
  SQLSMALLINT size = 0;
  check((connection_.is_wide() ? SQLColAttributeW : SQLColAttribute)(
      handle_.get(), number_of(column), SQL_DESC_NAME, name.data(), room, &size, nullptr));
  name.resize(std::min(size, room));
  return connection_.is_wide() ? from_wide(name) : name;
}

bool Statement::is_boolean(size_t column) const {
  SQLLEN type = 0;
  check(SQLColAttribute(handle_.get(), number_of(column), SQL_DESC_CONCISE_TYPE, nullptr, 0, nullptr, &type));
  return type == SQL_BIT;
}

bool Statement::fetch() {
  const SQLRETURN code = SQLFetch(handle_.get());
  check(code);
  return code != SQL_NO_DATA;
}

bool Statement::read(size_t column, std::string& text) {
  const bool wide = connection_.is_wide();
  const size_t terminator = wide ? 2 : 1;
  text.clear();
  for (size_t room = 256;;) {
    const size_t start = text.size();
    text.resize(start + room + terminator);
    SQLLEN left = 0;
    const SQLRETURN code = SQLGetData(handle_.get(), number_of(column), wide ? SQL_C_WCHAR : SQL_C_CHAR,
                                      &text[start], static_cast<SQLLEN>(room + terminator), &left);
    // Here a warning of truncation only says that there is more.
    if (code != SQL_SUCCESS_WITH_INFO) check(code);
    if (code == SQL_NO_DATA) left = 0;
    const bool more = left == SQL_NO_TOTAL || left > static_cast<SQLLEN>(room);
    text.resize(start + (more ? room : std::max<SQLLEN>(left, 0)));
    if (left == SQL_NULL_DATA) return false;
    if (!more) break;
    room = left == SQL_NO_TOTAL ? 2 * room : left - room;
  }
  if (wide) text = from_wide(text);
  return true;
}

void Statement::cancel() const {
  SQLCancel(handle_.get());
}

int64_t execute_with(const Connection& connection, const std::string& sql,
                     const std::vector<std::string>& values) {
  Statement statement(connection);
  start_with(statement, connection, sql, values);
  return statement.finish();
}

std::vector<std::vector<std::string>> query_with(const Connection& connection, const std::string& sql,
                                                 const std::vector<std::string>& values) {
  Statement statement(connection);
  start_with(statement, connection, sql, values);
  std::vector<std::vector<std::string>> rows;
  for (const size_t width = statement.open_result(); width > 0 && statement.fetch();) {
    std::vector<std::string>& row = rows.emplace_back(width);
    for (size_t column = 0; column < width; ++column) {
      if (statement.read(column, row[column]) && statement.is_boolean(column))
        row[column] = row[column] == "0" ? "f" : "t";
    }
  }
  return rows;
}

std::string value_of(const Connection& connection, const std::string& sql,
                     const std::vector<std::string>& values) {
  const std::vector<std::vector<std::string>> rows = query_with(connection, sql, values);
  return rows.empty() ? "" : rows[0][0];
}

}  // namespace adit::odbc

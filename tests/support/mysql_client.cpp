#include "tests/support/mysql_client.hpp"

#include <fmt/core.h>
#include <mysql.h>
#include <poll.h>

#include <stdexcept>
#include <utility>

#include "tests/support/files.hpp"

namespace adit::test {

namespace {

constexpr unsigned binary_charset = 63;

Kind kind_of_field(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_YEAR: return Kind::integer;
    case MYSQL_TYPE_LONGLONG: return (field.flags & UNSIGNED_FLAG) != 0 ? Kind::decimal : Kind::integer;
    case MYSQL_TYPE_NEWDECIMAL: return Kind::decimal;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE: return Kind::real;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_JSON: return Kind::text;
    default: return field.charsetnr == binary_charset ? Kind::blob : Kind::text;
  }
}

Value value_of_field(const MYSQL_FIELD& field, std::string text) {
  const Kind kind = kind_of_field(field);
  if (kind == Kind::blob) return {kind, spell_blob(text)};
  if (kind == Kind::real) return {kind, spell_real(std::strtod(text.c_str(), nullptr))};
  const bool has_time = field.type == MYSQL_TYPE_TIME || field.type == MYSQL_TYPE_DATETIME ||
                        field.type == MYSQL_TYPE_TIMESTAMP;
  if (has_time && text.find('.') != std::string::npos) {
    text.resize(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  if (field.type == MYSQL_TYPE_TIMESTAMP) text += "+00";
  if ((field.flags & ZEROFILL_FLAG) != 0 && (kind == Kind::integer || kind == Kind::decimal)) {
    while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.erase(0, 1);
  }
  return {kind, std::move(text)};
}

Result rows_of_reply(MYSQL_RES* reply) {
  Result result;
  const MYSQL_FIELD* fields = mysql_fetch_fields(reply);
  const unsigned width = mysql_num_fields(reply);
  for (unsigned column = 0; column < width; ++column)
    result.columns.push_back({fields[column].name, kind_of_field(fields[column])});
  while (char** values = mysql_fetch_row(reply)) {
    const unsigned long* sizes = mysql_fetch_lengths(reply);
    Row& row = result.rows.emplace_back(width);
    for (unsigned column = 0; column < width; ++column) {
      if (values[column] != nullptr)
        row[column] = value_of_field(fields[column], {values[column], sizes[column]});
    }
  }
  return result;
}

class MysqlClient final : public Database {
 public:
  MysqlClient(int port, std::string database, std::string spared)
      : port_(port), database_(std::move(database)), spared_(std::move(spared)) {
    open();
  }

  ~MysqlClient() override {
    if (spared_.empty()) return;
    try {
      open();
      execute("SET lock_wait_timeout = 5, foreign_key_checks = 0");
      for (const std::string& name :
           lines("SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN "
                 "('mysql', 'sys', 'information_schema', 'performance_schema')")) {
        if (name == database_ || !name.starts_with(spared_)) execute("DROP DATABASE " + quote_name(name));
      }
    } catch (const std::exception&) {
      // No harm: the databases go with their server.
    }
  }

  Engine engine() const override { return Engine::mysql; }
  std::string url() const override { return fmt::format("mysql://root@127.0.0.1:{}/{}", port_, database_); }
  std::string default_schema() const override { return database_; }
  std::unique_ptr<Database> connect() const override { return open_mysql(port_, database_); }
  void run_file(const std::filesystem::path& script) override { execute(read_file(script)); }

  Result query(const std::string& sql) override {
    // A server speaks unasked only to say goodbye.
    pollfd socket{.fd = mysql_get_socket(connection_.get()), .events = POLLIN};
    if (socket.fd < 0 || poll(&socket, 1, 0) > 0) open();
    MYSQL* handle = connection_.get();
    Result result;
    int status = mysql_real_query(handle, sql.data(), sql.size()) == 0 ? 0 : 1;
    for (; status == 0; status = mysql_next_result(handle)) {
      const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> reply(mysql_store_result(handle),
                                                                           mysql_free_result);
      if (!reply && mysql_field_count(handle) != 0) fail(sql);
      result = reply ? rows_of_reply(reply.get()) : Result{};
    }
    if (status > 0) fail(sql);
    return result;
  }

  std::vector<TableName> tables(const std::string& schema) override {
    std::vector<TableName> found;
    for (const auto& name :
         lines("SELECT table_name FROM information_schema.tables WHERE table_type <> 'VIEW' AND "
               "table_schema = " +
               quote_text(schema) + " ORDER BY CAST(table_name AS BINARY)")) {
      found.push_back({schema, name});
    }
    return found;
  }

  Lines generated_columns(const TableName& table) override {
    return lines("SELECT column_name" + columns_of(table) + " AND generation_expression <> ''");
  }

  Result read_table(const TableName& table) override {
    const Result columns =
        query("SELECT column_name, data_type = 'float'" + columns_of(table) + " ORDER BY ordinal_position");
    const auto is_float = [&](size_t column) { return columns.rows[column][1].text == "1"; };
    std::string list;
    for (size_t column = 0; column < columns.rows.size(); ++column) {
      list += fmt::format(fmt::runtime(is_float(column) ? ", CAST({0} AS DOUBLE) AS {0}" : ", {0}"),
                          quote_name(columns.rows[column][0].text));
    }
    Result result =
        query(fmt::format("SELECT {} FROM {}", list.empty() ? "*" : list.substr(2), table.quoted()));
    for (Row& row : result.rows) {
      for (size_t column = 0; column < row.size(); ++column) {
        if (is_float(column) && row[column].kind == Kind::real)
          row[column].text = spell_short_real(static_cast<float>(std::stod(row[column].text)));
      }
    }
    return result;
  }

  Lines catalogue() override {
    return lines(
        "SELECT 'table ' || table_name FROM information_schema.tables WHERE table_schema = database() "
        "UNION ALL SELECT 'trigger ' || trigger_name FROM information_schema.triggers "
        "WHERE trigger_schema = database() ORDER BY 1");
  }

 private:
  static std::string columns_of(const TableName& table) {
    return " FROM information_schema.columns WHERE table_schema = " + quote_text(table.schema) +
           " AND table_name = " + quote_text(table.name);
  }

  void open() {
    connection_.reset(mysql_init(nullptr));
    const unsigned seconds = 60;
    mysql_options(connection_.get(), MYSQL_OPT_READ_TIMEOUT, &seconds);
    mysql_options(connection_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection_.get(), MYSQL_INIT_COMMAND,
                  "SET NAMES utf8mb4, time_zone = '+00:00', "
                  "sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'");
    if (mysql_real_connect(connection_.get(), "127.0.0.1", "root", "", database_.c_str(), port_, nullptr,
                           CLIENT_MULTI_STATEMENTS) == nullptr)
      fail("connecting to " + url());
  }

  [[noreturn]] void fail(const std::string& sql) const {
    throw std::runtime_error(mysql_error(connection_.get()) + ("\nin: " + sql.substr(0, 500)));
  }

  int port_;
  std::string database_;
  std::string spared_;
  std::unique_ptr<MYSQL, decltype(&mysql_close)> connection_{nullptr, mysql_close};
};

}  // namespace

std::unique_ptr<Database> open_mysql(int port, const std::string& database, const std::string& spared) {
  return std::make_unique<MysqlClient>(port, database, spared);
}

}  // namespace adit::test

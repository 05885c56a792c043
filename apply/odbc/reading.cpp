#include "apply/odbc/reading.hpp"

#include <fmt/core.h>

#include <future>

#include "apply/odbc/statement.hpp"
#include "base/text.hpp"
#include "base/wait.hpp"

namespace adit::odbc {
namespace {

/// Drivers respell what they read: booleans, times, bytes, the digits of floats. So each column of a query
/// is wrapped in SQL that makes the engine spell it, and the driver sees only text.
class ExactRun {
 public:
  ExactRun(const Connection& connection, const Target::Reading& reading)
      : connection_(connection), profile_(connection.profile()), reading_(reading) {}

  int64_t change(const std::string& sql) {
    Statement statement(connection_);
    watch(statement, [&] { statement.execute(sql); });
    return statement.finish();
  }

  void query(const std::string& sql) {
    const std::vector<std::string> names = names_in(sql);
    std::vector<std::string> columns;
    std::vector<std::string> values;
    for (size_t index = 0; index < names.size(); ++index) {
      columns.push_back(fmt::format("c{}", index));
      values.push_back(profile_.statement("exact", {{"column", columns.back()}}));
    }
    const std::string exact = profile_.statement(
        "wrap", {{"query", sql}, {"columns", join(columns, ", ")}, {"values", join(values, ", ")}});
    if (reading_.names) reading_.names(names);
    // Without a cursor, some drivers hold the whole result in memory.
    if (!profile_.statements.contains("open_cursor")) {
      take_rows(exact);
      return;
    }
    change(profile_.statement("open_cursor", {{"query", exact}}));
    while (take_rows(profile_.statement("fetch"))) {
    }
    change(profile_.statement("close_cursor"));
  }

 private:
  /// A driver's call does not return until the engine has answered, so it gets a thread of its own.
  void watch(const Statement& statement, const std::function<void()>& call) const {
    const Statement idle(connection_);
    std::future<void> outcome = std::async(std::launch::async, call);
    const auto is_done = [&] { return outcome.wait_for(Milliseconds(200)) == std::future_status::ready; };
    try {
      while (!is_done()) heed();
    } catch (const std::exception&) {
      do {
        (profile_.cancels_connection ? idle : statement).cancel();
      } while (!is_done());
      throw;
    }
    outcome.get();
  }

  void heed() const {
    if (stop_requested()) pause_or_give_up({});
    if (reading_.waiting) reading_.waiting();
  }

  std::vector<std::string> names_in(const std::string& sql) const {
    Statement statement(connection_);
    watch(statement, [&] { statement.execute(profile_.statement("describe", {{"query", sql}})); });
    std::vector<std::string> names(statement.open_result());
    for (size_t index = 0; index < names.size(); ++index) names[index] = statement.column_name(index);
    return names;
  }

  /// False if there was none.
  bool take_rows(const std::string& sql) {
    Statement statement(connection_);
    size_t width = 0;
    bool has_rows = false;
    watch(statement, [&] {
      statement.execute(sql);
      width = statement.open_result();
      has_rows = statement.fetch();
    });
    std::vector<Cell> cells(width);
    std::vector<std::string> texts(width);
    for (bool more = has_rows; more; more = statement.fetch()) {
      for (size_t index = 0; index < width; ++index)
        cells[index] = statement.read(index, texts[index]) ? cell_from(texts[index]) : Cell{};
      if (reading_.row) reading_.row(cells);
      if (heeded_.due()) heed();
    }
    return has_rows;
  }

  /// With storage classes, a letter for the class comes first, and text is in hexadecimal like a blob. The
  /// cell views `text`, which is rewritten.
  Cell cell_from(std::string& text) {
    if (!connection_.dialect().has_storage_classes) return {Form::Text, text};
    const char tag = text.at(0);
    Form form = tag == 'i' ? Form::Int64 : tag == 'r' ? Form::Float64 : Form::Bytes;
    scratch_.clear();
    append_parsed(scratch_, form, std::string_view(text).substr(1));
    text.swap(scratch_);
    if (tag == 't') form = is_clean_text(text) ? Form::Text : Form::RawText;
    return {form, text};
  }

  const Connection& connection_;
  const Profile& profile_;
  const Target::Reading& reading_;
  Interval heeded_{Milliseconds(200)};
  std::string scratch_;
};

}  // namespace

int64_t run_reading(const Connection& connection, const std::string& sql, const Target::Reading& reading) {
  ExactRun run(connection, reading);
  const std::string plain = PlainSql(sql).text;
  if (!reading.names && !reading.row) return run.change(plain);
  if (!connection.profile().statements.contains("wrap")) {
    throw Error(
        Fault::NotConfigured,
        fmt::format("Adit cannot read rows back exactly from {} through ODBC", connection.dialect().title),
        "query the stage tables with the database's own tools");
  }
  run.query(plain);
  return 0;
}

}  // namespace adit::odbc

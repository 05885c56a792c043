#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "change/calendar.hpp"
#include "publish/debezium_value.hpp"
#include "publish/format.hpp"
#include "publish/json_format.hpp"
#include "publish/json_text.hpp"

namespace adit {
namespace {

void append_debezium_times(std::string& out, int64_t timestamp) {
  const int64_t microseconds = timestamp + unix_epoch_days * microseconds_per_day;
  out += R"(,"ts_ms":)";
  append_integer(out, microseconds / 1000);
  out += R"(,"ts_us":)";
  append_integer(out, microseconds);
  out += R"(,"ts_ns":)";
  append_integer(out, microseconds * 1000);
}

/// The envelope of Debezium's PostgreSQL connector, as its JSON converter writes it without schemas.
class DebeziumFormat : public Format {
 public:
  explicit DebeziumFormat(Route its_route) : Format(std::move(its_route)), json_(route().table, fields()) {
    const Table& table = route().table;
    for (const Column& column : table.columns) values_.emplace_back(column.type);
    names_ = R"(,"source":{"version":"adit")";
    for (const auto& [member, text] :
         {std::pair("connector", table.engine), std::pair("name", route().pipeline_name),
          std::pair("db", route().database), std::pair("schema", table.name.schema),
          std::pair("table", table.name.table)}) {
      names_ += fmt::format(R"(,"{}":)", member);
      append_json_string(names_, text);
    }
  }

 private:
  /// A consumer that keeps rows by key has to see the old key go, so a change of key is a delete and an
  /// insert.
  void add_messages(Batch& batch, const Transaction& transaction, const Change& change,
                    const Position& position) override {
    old_key_.clear();
    new_key_.clear();
    if (!key().empty() && has_old_row(change.operation)) append_row(old_key_, key(), change.old_row);
    if (!key().empty() && has_new_row(change.operation)) append_row(new_key_, key(), change.new_row);
    const bool moves = change.operation == Operation::Update && old_key_ != new_key_;
    Change step = change;
    const auto add = [&](Operation operation, int64_t part, const std::string& own_key, const char* link_name,
                         const std::string& link) {
      step.operation = operation;
      Message& message =
          start(batch, static_cast<char>(operation), {position.commit_scn, position.sequence, part});
      message.key = own_key;
      if (moves) {
        message.extra_name = link_name;
        message.extra_value = link;
      }
      message.tombstone = part == 1;
      if (!message.tombstone) write_change(message.body, transaction, step, position.sequence);
    };
    if (!moves && change.operation != Operation::Delete)
      return add(change.operation, 0, new_key_, nullptr, "");
    add(Operation::Delete, 0, old_key_, "__debezium.newkey", new_key_);
    if (to_kafka() && !key().empty()) add(Operation::Delete, 1, old_key_, "__debezium.newkey", new_key_);
    if (moves) add(Operation::Insert, 2, new_key_, "__debezium.oldkey", old_key_);
  }

  void write_change(std::string& out, const Transaction& transaction, const Change& change,
                    int64_t sequence) override {
    out += has_old_row(change.operation) ? R"({"before":)" : R"({"before":null)";
    if (has_old_row(change.operation)) append_row(out, fields(), change.old_row);
    out += has_new_row(change.operation) ? R"(,"after":)" : R"(,"after":null)";
    if (has_new_row(change.operation)) append_row(out, fields(), change.new_row);
    const char operation = "cudrt"[std::string_view("IUDLT").find(static_cast<char>(change.operation))];
    append_source(out, transaction, operation, change.scn, sequence);
    out += '}';
  }

  /// Debezium has no event for a schema change on a table's topic, but its consumers know logical messages.
  void write_event(std::string& out, const Transaction& transaction, const TableEvent& event,
                   const Position& position, const Route* /*before*/) override {
    out += R"({"before":null,"after":null)";
    append_source(out, transaction, 'm', transaction.commit_scn, position.sequence);
    std::string content;
    json_.append_event(content, transaction, event, position);
    out += R"(,"message":{"prefix":"adit.schema","content":)";
    append_base64_string(out, content);
    out += "}}";
  }

  void append_source(std::string& out, const Transaction& transaction, char operation, Scn scn,
                     int64_t sequence) {
    if (std::exchange(commit_scn_, transaction.commit_scn) != transaction.commit_scn) {
      commit_.clear();
      append_debezium_times(commit_, transaction.commit_time);
      const bool numeric =
          !transaction.id.empty() && transaction.id.find_first_not_of("0123456789") == std::string::npos;
      commit_ += fmt::format(R"(,"txId":{},"xmin":null,"commit_scn":{},"change_seq":)",
                             numeric ? transaction.id : "null", transaction.commit_scn);
    }
    out += names_;
    out += commit_;
    append_integer(out, sequence);
    out += operation == 'r' ? R"(,"snapshot":"true","lsn":)" : R"(,"snapshot":"false","lsn":)";
    append_integer(out, scn);
    out += R"(},"transaction":null,"op":")";
    out += operation;
    out += '"';
    append_debezium_times(out, timestamp_now());
  }

  void append_row(std::string& out, const Fields& chosen, std::span<const Cell> row) {
    out += '{';
    for (const Field& field : chosen) {
      if (&field != chosen.data()) out += ',';
      out += field.label;
      values_[field.place].append(out, row[field.place]);
    }
    out += '}';
  }

  JsonFormat json_;
  /// By the place of the column.
  std::vector<DebeziumValue> values_;
  std::string names_;
  /// The members that describe a transaction, and which one that is.
  std::string commit_;
  Scn commit_scn_ = -1;
  std::string old_key_;
  std::string new_key_;
};

}  // namespace

std::unique_ptr<Format> make_debezium_format(Route route) {
  return std::make_unique<DebeziumFormat>(std::move(route));
}

}  // namespace adit

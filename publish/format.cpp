#include "publish/format.hpp"

#include <fmt/core.h>

#include "publish/json_format.hpp"

namespace adit {
namespace {

/// A header is one line, which loses the spaces at its ends.
std::string header_text(const std::string& name) {
  std::string text;
  for (const char c : name) {
    const auto byte = static_cast<uint8_t>(c);
    text += byte <= ' ' || c == '\x7f' || c == '%' ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return text;
}

class JsonMessages : public Format {
 public:
  explicit JsonMessages(Route its_route) : Format(std::move(its_route)), json_(route().table, fields()) {}

 private:
  void write_change(std::string& out, const Transaction& transaction, const Change& change,
                    int64_t sequence) override {
    json_.append_change(out, transaction, change, sequence);
  }

  void write_event(std::string& out, const Transaction& transaction, const TableEvent& event,
                   const Position& position, const Route* /*before*/) override {
    json_.append_event(out, transaction, event, position);
  }

  JsonFormat json_;
};

}  // namespace

Format::Format(Route route)
    : route_(std::move(route)),
      key_(key_fields(route_.table)),
      to_kafka_(route_.publication.url.scheme == "kafka"),
      table_header_(header_text(route_.table.name.text())) {}

void Format::add_change(Batch& batch, const Transaction& transaction, const Change& change,
                        int64_t sequence) {
  if (Position{transaction.commit_scn, sequence, Position::first_event_part} > route_.queue->position)
    add_messages(batch, transaction, change, {transaction.commit_scn, sequence});
}

void Format::add_messages(Batch& batch, const Transaction& transaction, const Change& change,
                          const Position& position) {
  Message& message = start(batch, static_cast<char>(change.operation), position);
  if (to_kafka_ && !key_.empty() && change.operation != Operation::Truncate)
    append_json_row(message.key, key_, has_new_row(change.operation) ? change.new_row : change.old_row);
  write_change(message.body, transaction, change, position.sequence);
}

void Format::add_event(Batch& batch, const Transaction& transaction, const TableEvent& event,
                       const Position& position, const Route* before) {
  write_event(start(batch, 'S', position).body, transaction, event, position, before);
}

Message& Format::start(Batch& batch, char operation, const Position& position) {
  if (position <= route_.queue->position) return spare_ = {};
  Message& message = batch.add();
  message.queue = route_.queue;
  message.position = position;
  message.operation = operation;
  message.table = table_header_;
  return message;
}

std::unique_ptr<Format> make_format(Route route) {
  const std::string name = route.publication.format;
  if (name == "DEBEZIUM") return make_debezium_format(std::move(route));
  if (name == "SQL") return make_sql_format(std::move(route));
  if (name == "DELIMITED") return make_delimited_format(std::move(route));
  return std::make_unique<JsonMessages>(std::move(route));
}

}  // namespace adit

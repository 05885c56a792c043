#pragma once

#include <memory>

#include "config/publication.hpp"
#include "publish/batch.hpp"
#include "publish/fields.hpp"

namespace adit {

/// One mapping, tied to one definition of its table.
struct Route {
  Publication publication;
  Table table;
  Fields fields;
  Queue* queue = nullptr;
  /// The names of the pipeline and of the source's database.
  std::string pipeline_name;
  std::string database;
};

/// Turns what happens to a table into the messages of one mapping. It leaves out those that the queue has.
class Format {
 public:
  explicit Format(Route route);
  virtual ~Format() = default;

  void add_change(Batch& batch, const Transaction& transaction, const Change& change, int64_t sequence);
  /// `before` is the table's earlier definition, with the first event that follows a change of it; or null.
  void add_event(Batch& batch, const Transaction& transaction, const TableEvent& event,
                 const Position& position, const Route* before);

 protected:
  /// Gives one message with `write_change`.
  virtual void add_messages(Batch& batch, const Transaction& transaction, const Change& change,
                            const Position& position);
  virtual void write_change(std::string& out, const Transaction& transaction, const Change& change,
                            int64_t sequence) = 0;
  virtual void write_event(std::string& out, const Transaction& transaction, const TableEvent& event,
                           const Position& position, const Route* before) = 0;

  /// A message with its headers. One that the queue has already is not put into the batch.
  Message& start(Batch& batch, char operation, const Position& position);

  const Route& route() const { return route_; }
  const Fields& fields() const { return route_.fields; }
  const Fields& key() const { return key_; }
  bool to_kafka() const { return to_kafka_; }

 private:
  Route route_;
  Fields key_;
  bool to_kafka_;
  std::string table_header_;
  Message spare_;
};

std::unique_ptr<Format> make_format(Route route);

/// What `make_format` chooses from, besides JSON.
std::unique_ptr<Format> make_debezium_format(Route route);
std::unique_ptr<Format> make_sql_format(Route route);
std::unique_ptr<Format> make_delimited_format(Route route);

}  // namespace adit

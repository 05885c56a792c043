#pragma once

#include <unordered_map>

#include "mine/capture.hpp"
#include "mine/postgresql/authors.hpp"
#include "mine/postgresql/pgoutput.hpp"
#include "mine/postgresql/schema_follower.hpp"

namespace adit::postgresql {

/// Turns pgoutput's messages into the capture's transactions and changes.
class Changes {
 public:
  /// `needs_text` is set, and a passing fault thrown, on a value that came in a binary form that Adit
  /// does not read: the stream must then be opened again with values as text.
  Changes(Capture& capture, Catalog& catalog, Types& types, bool& needs_text);

  /// `lsn` is the message's own position.
  void take(pgoutput::Message& message, int64_t lsn);

  /// Whether it is a message of a transaction, or a change of a captured table.
  bool is_content(const pgoutput::Message& message);

  /// A position's detail: it names the last transaction that the server had sent.
  static std::string detail_of(const pgoutput::Begin& begin);

 private:
  struct Route {
    size_t field;
    Kind kind;
    Form form;
    /// Otherwise it is not even read.
    bool needed;
  };

  /// What is known of a relation that the server has described.
  struct Binding {
    pgoutput::Relation relation;
    /// The rest holds for this generation of the capture's definitions; 0 after a new description.
    uint64_t generation = 0;
    /// Null if the relation is not captured, as last checked in the transaction `checked_in`.
    const Table* table = nullptr;
    int64_t checked_in = 0;
    /// One for each column of the table.
    std::vector<Route> routes;
    bool audited = false;
  };

  Binding& bound(uint32_t relation);
  void bind(Binding& binding);
  void take_row(const pgoutput::Row& row, int64_t lsn);
  /// Tells the capture who makes the next change, and returns when.
  int64_t attribute(const Table& table, bool audited);
  void admit_missing_values(Binding& binding);
  /// Returning the cell would stall the processor on its copy, for a tenth of mine's time.
  [[gnu::always_inline]] void set_cell(Cell& cell, const Route& route, const pgoutput::Field& field,
                                       std::string& scratch);
  [[noreturn]] void reopen_for_text();

  Capture& capture_;
  Catalog& catalog_;
  Types& types_;
  SchemaFollower follower_;
  bool& needs_text_;
  std::string prefix_;
  std::string audit_prefix_;
  Authors authors_;
  /// What the capture was last told; null after a message.
  const Authorship* authorship_ = nullptr;

  pgoutput::Begin begin_;
  /// The transaction is EXECUTE LOCAL's. Its rows are left out, but the tables' shapes are still followed.
  bool is_local_ = false;
  std::unordered_map<uint32_t, Binding> bindings_;
  /// The old row, then the new; and for each cell the bytes of a value that came as text.
  std::vector<Cell> cells_;
  std::vector<std::string> scratch_;
};

}  // namespace adit::postgresql

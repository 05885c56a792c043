#include "mine/postgresql/snapshot.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "mine/postgresql/replication.hpp"
#include "mine/postgresql/shape.hpp"

namespace adit::postgresql {
namespace {

/// A query's view of pg_class and pg_attribute is the snapshot's, while these functions see the present.
/// A truncation or rewrite since then would show the snapshot an empty table.
constexpr const char* name_if_unchanged = R"(
  SELECT c.oid::regclass FROM pg_class c
  WHERE c.oid = {} AND CASE WHEN c.relfilenode = pg_relation_filenode(c.oid) THEN NOT EXISTS (
    SELECT FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
      AND (pg_identify_object_as_address('pg_class'::regclass, c.oid, a.attnum)).object_names[3]
          IS DISTINCT FROM a.attname::text) END)";

constexpr const char* before_copying = "SET lock_timeout = 1000; SAVEPOINT unlocked";

/// Every value in binary; a type whose binary form Adit does not read is first printed as text.
std::string select_list(const Table& table) {
  std::vector<std::string> values;
  for (const Column& column : table.columns) {
    const std::string name = table.screening.needs(column) ? enquote(column.name, '"') : "NULL::text";
    values.push_back(column.type.kind != Kind::Native
                         ? name
                         : fmt::format("CASE WHEN num_nulls({0}) = 0 THEN format('%s', {0}) END", name));
  }
  return join(values, ", ");
}

class SlotSnapshot : public Snapshot {
 public:
  SlotSnapshot(Catalog& catalog, Types& types, const std::string& name, Milliseconds patience,
               const std::function<void()>& meanwhile)
      : catalog_(catalog), types_(types), connection_(catalog.url()), backend_(connection_.backend()) {
    const std::string slot = fmt::format("{}_load_{}", name, backend_);
    connection_.run(fmt::format("SET lock_timeout = {}", patience.count()), PGRES_COMMAND_OK);
    connection_.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ", PGRES_COMMAND_OK);
    const Result created = connection_.run(
        fmt::format("CREATE_REPLICATION_SLOT {} TEMPORARY LOGICAL pgoutput USE_SNAPSHOT", slot),
        PGRES_TUPLES_OK, meanwhile);
    log_ = parse_lsn(PQgetvalue(created.get(), 0, 1));
    // The transaction keeps the snapshot; the slot would only keep log.
    connection_.run("DROP_REPLICATION_SLOT " + slot, PGRES_COMMAND_OK);
    connection_.run(before_copying, PGRES_COMMAND_OK);
  }

  /// A twin of `first`, which has exported its snapshot under that name.
  SlotSnapshot(const SlotSnapshot& first, const std::string& exported)
      : catalog_(first.catalog_),
        types_(first.types_),
        connection_(catalog_.url()),
        backend_(connection_.backend()),
        log_(first.log_) {
    connection_.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ", PGRES_COMMAND_OK);
    connection_.run("SET TRANSACTION SNAPSHOT " + enquote(exported, '\''), PGRES_COMMAND_OK);
    connection_.run(before_copying, PGRES_COMMAND_OK);
  }

  std::unique_ptr<Snapshot> twin() override {
    // A subtransaction cannot export one.
    connection_.run("RELEASE unlocked", PGRES_COMMAND_OK);
    const std::string exported = connection_.value("SELECT pg_export_snapshot()");
    connection_.run(before_copying, PGRES_COMMAND_OK);
    return std::make_unique<SlotSnapshot>(*this, exported);
  }

  int64_t log() const override { return log_; }
  /// Commits lie at even positions, and the next may be at `log_` itself.
  Scn scn() const override { return log_ - 1; }

  std::optional<Table> shape(const Table& table) override {
    const std::optional<Shape> found =
        parse_shape(connection_.value("SELECT " + shape_expression(std::to_string(table.object))), types_);
    if (!found) return std::nullopt;
    Table shaped = with_shape(table, found->table);
    // A partition counts from its announcement, which comes once it is published.
    shaped.parts = table.parts;
    return shaped;
  }

  void copy(Table table, LoadSink& out, LoadProgress& progress) override {
    out.define(table);
    std::vector<std::string> parts;
    for (const uint64_t part : table.parts) parts.push_back(std::to_string(part));
    progress.expected = number(connection_.value(
        fmt::format("SELECT sum(greatest(reltuples, 0))::bigint FROM pg_class WHERE oid = ANY ('{{{}}}')",
                    join(parts, ","))));
    for (const std::string& part : parts) {
      const std::string leaf = lock(table, part);
      if (leaf.empty()) continue;
      connection_.run(
          fmt::format("COPY (SELECT {} FROM ONLY {}) TO STDOUT (FORMAT binary)", select_list(table), leaf),
          PGRES_COPY_OUT);
      copy_rows(table, out, progress);
      connection_.run("ROLLBACK TO unlocked", PGRES_COMMAND_OK);
    }
  }

  bool blocks_others() override {
    return catalog_.holds("SELECT true FROM pg_locks WHERE NOT granted AND $1 = ANY (pg_blocking_pids(pid))",
                          {std::to_string(backend_)});
  }

 private:
  /// The leaf's name in SQL; empty if it was gone before the snapshot.
  std::string lock(const Table& table, const std::string& part) {
    if (connection_.value("SELECT true FROM pg_class WHERE oid = " + part).empty()) return "";
    const std::string query = fmt::format(fmt::runtime(name_if_unchanged), part);
    std::string name = connection_.value(query);
    try {
      if (!name.empty()) {
        connection_.run(fmt::format("LOCK ONLY {} IN ACCESS SHARE MODE", name), PGRES_COMMAND_OK);
        if (connection_.value(query) == name) return name;
      }
    } catch (const Error& error) {
      if (error.fault() != Fault::Statement) throw;  // Otherwise the name has just gone.
    }
    throw Error(Fault::Busy,
                fmt::format("{} was altered or truncated after the load's snapshot", table.name.text()),
                "load it again");
  }

  /// The server sends each row as one message, the first with the header before it.
  void copy_rows(const Table& table, LoadSink& out, LoadProgress& progress) {
    std::vector<Cell> row(table.columns.size());
    for (bool first = true; connection_.copying();) {
      progress.throw_if_cancelled(table);
      const std::optional<std::string_view> message = connection_.receive();
      if (!message) {
        if (connection_.copying()) connection_.wait(Milliseconds(50));
        continue;
      }
      Cursor cursor(*message);
      if (std::exchange(first, false)) cursor.take(copy_header_size);
      const auto count = cursor.get<int16_t>();
      if (count == -1) continue;
      if (count != std::ssize(row)) throw_malformed("the server sent a row that does not match its table");
      for (size_t index = 0; index < row.size(); ++index) {
        const Kind kind = table.columns[index].type.kind;
        const auto size = cursor.get<int32_t>();
        row[index] = size < 0 ? Cell{} : binary_cell(kind, form_of(kind), cursor.take(size));
      }
      out.add(row);
      progress.rows.fetch_add(1, std::memory_order_relaxed);
    }
  }

  Catalog& catalog_;
  Types& types_;
  Replication connection_;
  int backend_;
  int64_t log_ = 0;
};

}  // namespace

std::unique_ptr<Snapshot> take_slot_snapshot(Catalog& catalog, Types& types, const std::string& name,
                                             Milliseconds patience, const std::function<void()>& meanwhile) {
  return std::make_unique<SlotSnapshot>(catalog, types, name, patience, meanwhile);
}

}  // namespace adit::postgresql

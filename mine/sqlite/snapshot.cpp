#include "mine/sqlite/snapshot.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/text.hpp"
#include "mine/sqlite/table_copy.hpp"
#include "mine/sqlite/triggers.hpp"

namespace adit::sqlite {
namespace {

class ReadSnapshot : public Snapshot {
 public:
  ReadSnapshot(const DatabaseUrl& url, Names names, JournalHold& hold)
      : database_(url), names_(std::move(names)) {
    database_.execute("BEGIN");
    log_ = std::make_shared<int64_t>(number("SELECT max(id) FROM " + names_.journal));
    in_one_transaction_ = database_.query("PRAGMA journal_mode").at(0).at(0) == "wal";
    if (in_one_transaction_) return;
    database_.execute("COMMIT");
    hold = log_;
  }

  int64_t log() const override { return *log_; }
  Scn scn() const override { return *log_; }

  std::optional<Table> shape(const Table& table) override {
    begin();
    std::optional<Table> shaped;
    if (const std::optional<TableSchema> schema = schema_of(table)) {
      shaped = with_shape(table, schema->table);
      shaped->parts = table.parts;
    }
    end();
    return shaped;
  }

  void copy(Table table, LoadSink& out, LoadProgress& progress) override {
    try {
      copy_in_steps(table, out, progress);
    } catch (const std::exception&) {
      // Mine may be a while in closing the snapshot, and writers must not wait for that.
      sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

  /// No lock is held for long.
  bool blocks_others() override { return false; }

 private:
  void copy_in_steps(const Table& table, LoadSink& out, LoadProgress& progress) {
    begin_patiently(table, progress);
    std::optional<TableSchema> schema = schema_of(table);
    const auto alike = [](const Column& a, const Column& b) { return a.id == b.id && a.name == b.name; };
    if (!schema || !std::ranges::equal(schema->table.columns, table.columns, alike)) give_way(table);
    set_screening(schema->table, table.screening);
    if (!in_one_transaction_ && !has_current_triggers(*schema, table.id, names_)) give_way(table);
    progress.expected = expected_rows(*schema);

    TableCopy copy(database_, names_, *schema, table, *log_, out, progress);
    for (std::string version = version_; copy.step(); version = version_) {
      end();
      begin_patiently(table, progress);
      // Any change of the schema's version may have been a VACUUM, which is free to renumber hidden rowids.
      if (version_ != version && (schema->goes_by_hidden_rowid() || !schema_of(table) ||
                                  text_.of(schema->table.name.table) != schema->objects)) {
        give_way(table);
      }
    }
    end();
  }

  int64_t number(const std::string& sql) { return to_integer(database_.query(sql).at(0).at(0)).value_or(0); }

  void begin() {
    if (!in_one_transaction_) database_.execute("BEGIN");
    version_ = database_.query("PRAGMA schema_version").at(0).at(0);
  }

  void end() {
    if (!in_one_transaction_) database_.execute("COMMIT");
  }

  /// A long write of the application is no reason to start again.
  void begin_patiently(const Table& table, const LoadProgress& progress) {
    while (true) {
      progress.throw_if_cancelled(table);
      try {
        return begin();
      } catch (const Error& error) {
        if (error.fault() != Fault::Busy) throw;
        end();
      }
    }
  }

  [[noreturn]] static void give_way(const Table& table) {
    throw Error(Fault::Busy,
                fmt::format("the source's schema changed, or it was vacuumed, as {} was being loaded",
                            table.name.text()),
                "load it again");
  }

  /// Nothing if the table is gone, or has lost its triggers.
  std::optional<TableSchema> schema_of(const Table& table) {
    if (std::exchange(listed_version_, version_) != version_) {
      text_ = SchemaText(database_);
      tables_.clear();
      for (const SourceTable& found : list_tables(database_, names_).tables)
        tables_[found.object] = found.name.table;
    }
    if (!tables_.contains(table.object)) return std::nullopt;
    return read_schema(database_, text_, tables_.at(table.object), names_);
  }

  /// Counting takes as long as a scan, so without WAL the span of the rowids must do, where it can be true.
  uint64_t expected_rows(const TableSchema& schema) {
    const std::string table = enquote(schema.table.name.table, '"');
    if (in_one_transaction_) return number("SELECT count(*) FROM " + table);
    if (schema.rowid.empty()) return 0;
    constexpr int64_t smallest_row = 6;
    const int64_t span = number(fmt::format(
        "SELECT (SELECT max({0}) FROM {1}) - (SELECT min({0}) FROM {1}) + 1", schema.rowid, table));
    return span <= number("PRAGMA page_count") * number("PRAGMA page_size") / smallest_row ? span : 0;
  }

  Database database_;
  Names names_;
  std::shared_ptr<const int64_t> log_;
  bool in_one_transaction_ = false;
  /// Of the schema, in the present transaction and when the rest was read.
  std::string version_;
  std::string listed_version_;
  SchemaText text_;
  /// The tables' names, by object.
  std::map<uint64_t, std::string> tables_;
};

}  // namespace

std::unique_ptr<Snapshot> take_read_snapshot(const DatabaseUrl& url, const Names& names, JournalHold& hold) {
  return std::make_unique<ReadSnapshot>(url, names, hold);
}

}  // namespace adit::sqlite

#include "mine/sqlite/snapshot.hpp"

#include "base/text.hpp"
#include "mine/sqlite/row.hpp"

namespace adit::sqlite {
namespace {

class ReadSnapshot : public Snapshot {
 public:
  ReadSnapshot(const DatabaseUrl& url, const Names& names) : database_(url) {
    database_.execute("BEGIN");
    log_ = to_integer(database_.query("SELECT max(id) FROM " + names.journal).at(0).at(0)).value_or(0);
    for (const SourceTable& table : list_tables(database_, names).tables)
      names_[table.object] = table.name.table;
  }

  int64_t log() const override { return log_; }
  Scn scn() const override { return log_; }

  std::optional<Table> shape(const Table& table) override {
    if (!names_.contains(table.object)) return std::nullopt;
    Table shaped = with_shape(table, read_schema(database_, names_.at(table.object)).table);
    shaped.parts = table.parts;
    return shaped;
  }

  void copy(Table table, trail::LoadWriter& out, LoadProgress& progress) override {
    const std::string name = enquote(table.name.table, '"');
    progress.expected = to_integer(database_.query("SELECT count(*) FROM " + name).at(0).at(0)).value_or(0);
    out.define(table);
    Statement rows = database_.prepare("SELECT * FROM " + name);
    RowImage row;
    while (rows.step()) {
      progress.throw_if_cancelled(table);
      row.read(rows, 0, table.columns.size(), table.columns.size());
      if (!row.fits(table)) {
        row.widen(table);
        out.define(table);
      }
      out.add(row.cells());
      progress.rows.fetch_add(1, std::memory_order_relaxed);
    }
  }

  /// SQLite does not show who is waiting.
  bool blocks_others() override { return false; }

 private:
  Database database_;
  int64_t log_ = 0;
  std::map<uint64_t, std::string> names_;
};

}  // namespace

std::unique_ptr<Snapshot> take_read_snapshot(const DatabaseUrl& url, const Names& names) {
  return std::make_unique<ReadSnapshot>(url, names);
}

}  // namespace adit::sqlite

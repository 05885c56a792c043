#include "mine/mysql/snapshot.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "mine/mysql/dump.hpp"
#include "mine/mysql/groups.hpp"
#include "mine/mysql/read_view.hpp"
#include "mine/mysql/shapes.hpp"

namespace adit::mysql {
namespace {

/// What has happened to the tables since a position. A snapshot covers neither their definitions nor their
/// names, nor the rows of an engine without transactions.
class Lookahead {
 public:
  Lookahead(Catalog& catalog, int64_t from) : catalog_(catalog), read_(from) {}

  bool is_redefined(const TableName& name) { return read_on().redefined_.contains(name); }
  bool is_written(const TableName& name) { return read_on().written_.contains(name); }

 private:
  Lookahead& read_on() {
    const int64_t end = catalog_.log_status().end;
    if (read_ >= end) return *this;
    LogReader reader(catalog_, read_);
    for (binlog::Grouper grouper(0); read_ < end;) {
      const binlog::Event event = reader.next_due();
      if (grouper.take(event) == binlog::Grouper::Step::Counts) take(event);
      if (!grouper.is_open()) read_ = std::max(read_, event.end);
    }
    return *this;
  }

  void take(const binlog::Event& event) {
    if (event.sort == binlog::Sort::TableMap) {
      const binlog::MapHead head = binlog::parse_map_head(event.body);
      written_.insert({catalog_.folded(head.schema), catalog_.folded(head.table)});
    }
    if (event.sort != binlog::Sort::Query) return;
    const binlog::Statement statement = catalog_.statement_of(event);
    for (const TableName& name : statement.subjects())
      (statement.verb == binlog::Statement::Verb::Write ? written_ : redefined_).insert(name);
  }

  Catalog& catalog_;
  int64_t read_;
  std::set<TableName> redefined_;
  std::set<TableName> written_;
};

/// Turns the rows of a SELECT into cells, by the same rules as the log's rows.
class RowCopier {
 public:
  RowCopier(Table table, LoadSink& out)
      : table_(std::move(table)), out_(out), cells_(table_.columns.size()), rooms_(cells_.size()) {
    for (const Column& column : table_.columns)
      forms_.push_back(form_of(binlog::parse_type(column.type.native).kind));
    out_.define(table_);
  }

  std::string select() const {
    std::vector<std::string> values;
    for (size_t index = 0; index < forms_.size(); ++index) {
      const Column& column = table_.columns[index];
      const bool real = forms_[index] == Form::Float32 || forms_[index] == Form::Float64;
      // The product is printed with all its digits, and keeps the sign of a zero.
      values.push_back(table_.screening.needs(column) ? enquote(column.name, '`') + (real ? " * 1e0" : "")
                                                      : "NULL");
    }
    return fmt::format("SELECT {} FROM {}", join(values, ", "), quoted_table(table_.name));
  }

  void describe(std::span<const MYSQL_FIELD> fields, const binlog::CharsetFinder& charsets) {
    for (size_t index = 0; index < fields.size(); ++index)
      charsets_.push_back(forms_[index] == Form::Text ? &charsets(fields[index].charsetnr) : nullptr);
  }

  void add(std::span<const std::string_view> row) {
    for (size_t index = 0; index < row.size(); ++index) {
      const std::string_view bytes = row[index];
      cells_[index] = bytes.data() == nullptr       ? Cell{}
                      : forms_[index] == Form::Text ? charsets_[index]->text(bytes, rooms_[index].text)
                      : forms_[index] == Form::Bytes
                          ? Cell{Form::Bytes, bytes}
                          : binlog::printed_cell(bytes, forms_[index], rooms_[index]);
    }
    if (binlog::widen_for(table_, cells_)) out_.define(table_);
    for (size_t index = 0; index < row.size(); ++index) {
      if (table_.columns[index].type.kind == Kind::Any)
        cells_[index] = binlog::widened_cell(cells_[index], rooms_[index]);
    }
    out_.add(cells_);
  }

 private:
  Table table_;
  LoadSink& out_;
  std::vector<Form> forms_;
  std::vector<binlog::Charset*> charsets_;
  std::vector<Cell> cells_;
  std::vector<binlog::CellRoom> rooms_;
};

class BinlogSnapshot : public Snapshot {
 public:
  /// `begin` opens the reader's transaction, and returns its position.
  BinlogSnapshot(Catalog& shared, const std::function<int64_t(Connection&)>& begin)
      : shared_(shared),
        catalog_(shared.url()),
        reader_(shared.url()),
        log_(begin(reader_)),
        lookahead_(catalog_, log_) {
    reader_.execute("SET lock_wait_timeout = 1, character_set_results = NULL");
    reader_.execute("SAVEPOINT unlocked");
  }

  /// A snapshot cannot be shared, but another is the same if nothing has committed since.
  std::unique_ptr<Snapshot> twin() override {
    auto twin = std::make_unique<BinlogSnapshot>(shared_, [&](Connection& reader) {
      begin_read_view(reader);
      return shared_.log_status().end;
    });
    if (twin->log_ != log_) return nullptr;
    return twin;
  }

  int64_t log() const override { return log_; }
  /// The next commit may be at `log_` itself.
  Scn scn() const override { return log_ - 1; }

  std::optional<Table> shape(const Table& table) override {
    const std::vector<Column> columns = catalog_.columns(table.name);
    // Then the catalogue is ahead of the snapshot, and `copy` gives way.
    if (lookahead_.is_redefined(table.name) || lookahead_.is_redefined({table.name.schema, ""})) return table;
    if (!columns.empty()) return binlog::conformed(table, columns).table;
    throw Error(
        Fault::UnknownTable,
        fmt::format("{} cannot be read: it is gone with no trace in the binary log, or {} has no right on it",
                    table.name.text(), catalog_.account()),
        "grant SELECT on it, or run UNPREPARE TABLE " + typed(table.prepared_as));
  }

  void copy(Table table, LoadSink& out, LoadProgress& progress) override {
    const TableName name = table.name;
    RowCopier copier(table, out);
    lock(name, copier.select());
    const std::optional<ListedTable> listed = catalog_.table(name);
    progress.expected = listed ? listed->estimated_rows : 0;
    const auto take_row = [&](std::span<const std::string_view> row) {
      try {
        progress.throw_if_cancelled(table);
        copier.add(row);
        progress.rows.fetch_add(1, std::memory_order_relaxed);
      } catch (const std::exception&) {
        break_off(mysql_get_socket(reader_.handle()));  // Or the library would read all the rest.
        throw;
      }
    };
    reader_.stream(copier.select(), take_row, [&](std::span<const MYSQL_FIELD> fields) {
      copier.describe(fields, catalog_.charsets());
    });
    set_locked("");
    reader_.execute("ROLLBACK TO unlocked");
    if (!listed || listed->transactional || !lookahead_.is_written(name)) return;
    throw Error(Fault::Busy,
                fmt::format("{} has no transactions, and was written after the load's snapshot", name.text()),
                "load it at a quiet time, or convert it to InnoDB");
  }

  bool blocks_others() override {
    const std::lock_guard lock(mutex_);
    if (locked_.empty()) return false;
    return !shared_
                .value(fmt::format(
                    "SELECT 1 FROM information_schema.processlist WHERE id <> {} AND "
                    "(state = 'Waiting for table flush' OR state LIKE 'Waiting for table % lock' AND "
                    "(LOCATE(LOWER({}), LOWER(info)) > 0 OR LOWER(info) LIKE '%drop%database%'))",
                    reader_id_, enquote(locked_, '\'')))
                .empty();
  }

 private:
  /// Keeps the table's definition as it is. Whatever has changed that before is in the log by then.
  void lock(const TableName& name, const std::string& select) {
    const auto require_unchanged = [&] {
      if (!lookahead_.is_redefined(name) && !lookahead_.is_redefined({name.schema, ""})) return;
      throw Error(Fault::Busy, name.text() + " was altered or truncated after the load's snapshot",
                  "load it again");
    };
    require_unchanged();  // Most of the log is read here, without the lock.
    try {
      reader_.execute(select + " LIMIT 0");
    } catch (const Error& error) {
      if (error.fault() == Fault::Statement) require_unchanged();
      throw;
    }
    set_locked(name.table);
    require_unchanged();
  }

  void set_locked(const std::string& table) {
    const std::lock_guard lock(mutex_);
    locked_ = table;
  }

  /// The first thread's.
  Catalog& shared_;
  Catalog catalog_;
  Connection reader_;
  const unsigned long reader_id_ = mysql_thread_id(reader_.handle());
  const int64_t log_;
  Lookahead lookahead_;
  std::mutex mutex_;
  /// The table that `copy` is reading.
  std::string locked_;
};

}  // namespace

std::unique_ptr<Snapshot> take_binlog_snapshot(Catalog& catalog, Milliseconds patience) {
  return std::make_unique<BinlogSnapshot>(
      catalog, [&](Connection& reader) { return begin_placed_read_view(reader, catalog, patience); });
}

}  // namespace adit::mysql

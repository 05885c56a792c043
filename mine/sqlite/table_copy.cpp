#include "mine/sqlite/table_copy.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "mine/sqlite/triggers.hpp"

namespace adit::sqlite {
namespace {

/// About the longest that a writer waits for a load.
constexpr Milliseconds step_time{5};
constexpr int64_t images_per_read = 500;
constexpr size_t addition_bits = size_t{8} << 20;

struct Digest {
  explicit Digest(std::span<const Cell> row) {
    for (const Cell& cell : row) {
      high = checksum(cell.bytes, high + static_cast<uint64_t>(cell.form));
      low = checksum(cell.bytes, low + static_cast<uint64_t>(cell.form));
    }
  }

  size_t bit() const { return low % addition_bits; }
  Statement& bind_to(Statement& statement) const {
    return statement.bind(1, static_cast<int64_t>(high)).bind(2, static_cast<int64_t>(low));
  }

  uint64_t high = 0;
  uint64_t low = uint64_t{1} << 63;
};

/// Rows whose key equals parameters 1 to `depth`, and comes after the next in its next term.
std::string after_place(const std::vector<UniqueKey::Term>& key, size_t depth) {
  std::vector<std::string> tests;
  for (size_t index = 0; index <= depth; ++index) {
    const UniqueKey::Term& term = key[index];
    const char* mark = index < depth ? "=" : term.descending ? "<" : ">";
    tests.push_back(fmt::format("{} {} ?{}", term.expression, mark, index + 1));
  }
  return join(tests, " AND ");
}

Database open_counts() {
  Database file(DatabaseUrl{});  // SQLite makes a private, temporary file for an empty name.
  file.execute(
      "PRAGMA journal_mode = OFF; BEGIN;"
      "CREATE TABLE counts (high, low, count, id, PRIMARY KEY (high, low)) WITHOUT ROWID");
  return file;
}

}  // namespace

void TableCopy::ReleaseValue::operator()(sqlite3_value* value) const {
  sqlite3_value_free(value);
}

TableCopy::Counts::Counts()
    : file(open_counts()),
      add(file.prepare(
          "INSERT INTO counts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET count = count + ?3")),
      use_addition(
          file.prepare("UPDATE counts SET count = count + 1 WHERE high = ?1 AND low = ?2 AND count < 0")),
      left(file.prepare("SELECT count, id FROM counts")),
      maybe_added(addition_bits) {}

TableCopy::TableCopy(Database& database, const Names& names, const TableSchema& schema, Table table,
                     int64_t log, LoadSink& out, LoadProgress& progress)
    : database_(database),
      table_(std::move(table)),
      out_(out),
      progress_(progress),
      journal_(names.journal),
      last_column_(schema.table.last_column),
      counted_(log) {
  const std::vector<Column>& columns = schema.table.columns;
  if (schema.rowid.empty()) key_ = journal_key_ = schema.keys.front().terms;
  for (size_t index = 0; index < key_.size(); ++index) {
    const Column& column = columns[key_[index].column];
    const std::string collation = enquote(key_[index].collation, '"');
    key_[index].expression = fmt::format("{} COLLATE {}", enquote(column.name, '"'), collation);
    journal_key_[index].expression = fmt::format("v{} COLLATE {}", column.id, collation);
  }
  if (!schema.rowid.empty()) {
    key_ = {{.expression = schema.rowid}};
    journal_key_ = {{.expression = fmt::format("v{}", schema.rowid_slot())}};
  }

  std::vector<std::string> values;
  std::vector<std::string> order;
  for (const UniqueKey::Term& term : key_) {
    values.push_back(term.expression);
    order.push_back(term.expression + (term.descending ? " DESC" : ""));
  }
  for (const Column& column : columns) {
    const bool needed = table_.screening.needs(column);
    table_places_.push_back(needed ? static_cast<int>(values.size()) : RowImage::nowhere);
    if (needed) values.push_back(enquote(column.name, '"'));
  }
  for (size_t shared = 0; shared <= key_.size(); ++shared) {
    walks_.push_back(database.prepare(fmt::format(
        "SELECT {} FROM {} WHERE {} ORDER BY {}", join(values, ", "), enquote(schema.table.name.table, '"'),
        shared == 0 ? "1" : after_place(key_, shared - 1), join(order, ", "))));
  }
  out_.define(table_);
}

bool TableCopy::step() {
  deadline_ = Clock::now() + step_time;
  if (walked_) return !copy_removed_rows();
  walked_ = count_new_images() && walk();
  return !walked_ || counts_;
}

bool TableCopy::count_new_images() {
  const int64_t last = to_integer(database_.query("SELECT max(id) FROM " + journal_).at(0).at(0)).value_or(0);
  const auto terms = static_cast<int>(key_.size());
  if (counted_ < last && !images_ahead_) {
    std::vector<std::string> tests = {"?1 IS NULL"};
    for (size_t depth = 0; depth < key_.size(); ++depth) tests.push_back(after_place(journal_key_, depth));
    images_ahead_ = database_.prepare(fmt::format(
        "SELECT * FROM {} WHERE id > ?{} AND id <= ?{} AND tbl = {} AND (n <> {} OR {})", journal_, terms + 1,
        terms + 2, static_cast<uint32_t>(table_.id), last_column_, join(tests, " OR ")));
  }
  while (counted_ < last) {
    if (time_is_up()) return false;
    const int64_t end = std::min(last, counted_ + images_per_read);
    with_place(*images_ahead_, place_.size()).bind(terms + 1, counted_).bind(terms + 2, end);
    while (images_ahead_->step()) count_image(*images_ahead_);
    counted_ = end;
  }
  return true;
}

void TableCopy::count_image(const Statement& image) {
  find_journal_places(image, table_, journal_places_);
  for (size_t index = 0; index < table_places_.size(); ++index) {
    if (table_places_[index] != RowImage::nowhere && journal_places_[index] == RowImage::nowhere) give_way();
  }
  if (image.integer(journal_last_column) != last_column_) give_way();
  row_.read(image, journal_places_);
  const char operation = image.text(journal_operation).at(0);
  if (!counts_) counts_.emplace();
  const bool added = operation == 'I' || operation == 'N';
  const Digest digest(row_.cells());
  if (added) counts_->maybe_added[digest.bit()] = true;
  digest.bind_to(counts_->add).bind(3, added ? -1 : 1).bind(4, image.integer(journal_id)).step();
}

bool TableCopy::walk() {
  for (size_t shared = place_.size();; --shared) {
    Statement& rows = with_place(walks_[shared], shared);
    while (rows.step()) {
      row_.read(rows, table_places_);
      if (!was_added()) put_row();
      if (!time_is_up()) continue;
      place_.resize(key_.size());
      for (size_t term = 0; term < key_.size(); ++term) {
        place_[term].reset(sqlite3_value_dup(sqlite3_column_value(rows.handle(), static_cast<int>(term))));
        if (!place_[term]) throw std::bad_alloc();
      }
      sqlite3_reset(rows.handle());
      return false;
    }
    if (shared <= 1) return true;
  }
}

bool TableCopy::copy_removed_rows() {
  if (!image_) image_ = database_.prepare(fmt::format("SELECT * FROM {} WHERE id = ?1", journal_));
  while (counts_->left.step()) {
    const int64_t count = counts_->left.integer(0);
    // An added row that the walk did not meet has been changed by a write that fired no trigger.
    if (count < 0 || (count > 0 && !image_->bind(1, counts_->left.integer(1)).step())) give_way();
    if (count > 0) row_.read(*image_, journal_places_);
    for (int64_t copies = 0; copies < count; ++copies) put_row();
    sqlite3_reset(image_->handle());
    if (time_is_up()) return false;
  }
  return true;
}

bool TableCopy::was_added() {
  if (!counts_) return false;
  const Digest digest(row_.cells());
  if (!counts_->maybe_added[digest.bit()]) return false;
  digest.bind_to(counts_->use_addition).step();
  return sqlite3_changes(counts_->file.handle()) > 0;
}

Statement& TableCopy::with_place(Statement& statement, size_t terms) {
  for (size_t term = 0; term < terms; ++term)
    statement.check(sqlite3_bind_value(statement.handle(), static_cast<int>(term + 1), place_[term].get()));
  return statement;
}

void TableCopy::put_row() {
  if (!row_.fits(table_)) {
    row_.widen(table_);
    out_.define(table_);
  }
  out_.add(row_.cells());
  progress_.rows.fetch_add(1, std::memory_order_relaxed);
}

void TableCopy::give_way() const {
  throw Error(
      Fault::Busy,
      fmt::format("{} was written in a way that the journal does not show whole, as it was being loaded",
                  table_.name.text()),
      "load it again");
}

}  // namespace adit::sqlite

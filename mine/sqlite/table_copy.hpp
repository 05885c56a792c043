#pragma once

#include <optional>
#include <vector>

#include "mine/sqlite/row.hpp"
#include "mine/sqlite/schema.hpp"

struct sqlite3_value;

namespace adit::sqlite {

/// Copies a table as it was at one row of the journal, in steps between which others may write.
///
/// It walks the table in the order of its rowid or primary key. Beyond the walk's place, the table as it
/// was is the table as it is, less the row images that the journal has added there since, plus those that
/// it has removed. So each step first counts the journal's new images that lie ahead. The walk then passes
/// over a row that was added, and at its end the removed ones are read from the journal. Equal rows are
/// interchangeable, so a digest stands for a row, and the temporary file of counts holds no value.
class TableCopy {
 public:
  /// `table` is what `out` is told, and has the columns of `schema`.
  TableCopy(Database& database, const Names& names, const TableSchema& schema, Table table, int64_t log,
            LoadSink& out, LoadProgress& progress);

  /// Works for a few milliseconds, within a read transaction. False once every row has been copied.
  bool step();

 private:
  struct ReleaseValue {
    void operator()(sqlite3_value* value) const;
  };

  /// For each digest, removals less additions, and the journal row of one such image.
  struct Counts {
    Counts();

    Database file;
    Statement add;
    Statement use_addition;
    Statement left;
    /// A bit for each addition, by its digest, which spares most rows a look into the file.
    std::vector<bool> maybe_added;
  };

  bool count_new_images();
  void count_image(const Statement& image);
  /// Each is true once it has come to its end.
  bool walk();
  bool copy_removed_rows();

  bool was_added();
  Statement& with_place(Statement& statement, size_t terms);
  void put_row();
  bool time_is_up() const { return Clock::now() >= deadline_; }
  [[noreturn]] void give_way() const;

  Database& database_;
  Table table_;
  LoadSink& out_;
  LoadProgress& progress_;
  std::string journal_;
  uint32_t last_column_;

  /// The SQL for the terms of the key: in the table, and in the journal.
  std::vector<UniqueKey::Term> key_;
  std::vector<UniqueKey::Term> journal_key_;
  /// The first reads from the table's start. Each other reads on from the walk's place, among the rows that
  /// share one more term of the key with it than for the one before.
  std::vector<Statement> walks_;
  std::optional<Statement> images_ahead_;
  std::optional<Statement> image_;
  /// The key of the last row that was read; empty before the first.
  std::vector<std::unique_ptr<sqlite3_value, ReleaseValue>> place_;
  bool walked_ = false;

  /// The journal has been counted up to this id.
  int64_t counted_;
  std::optional<Counts> counts_;
  Clock::time_point deadline_;
  /// Where a row of the table, and one of the journal, has each column.
  std::vector<int> table_places_;
  std::vector<int> journal_places_;
  RowImage row_;
};

}  // namespace adit::sqlite

#include "tests/support/change_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "tests/support/csv.hpp"

namespace adit::test {

namespace {

// Rows of (stage_schema, stage_table, source_column, old_column, new_column).
std::vector<Row> listed_columns(Database& target, const TableName& source_table) {
  return target
      .query(
          "SELECT stage_schema, stage_table, source_column, old_column, new_column FROM adit_columns "
          "WHERE source_schema = " +
          quote_text(source_table.schema) + " AND source_table = " + quote_text(source_table.name))
      .rows;
}

std::string stage_table_of(const Row& listed) {
  return TableName{listed[0].text, listed[1].text}.quoted();
}

Store store_of(Engine engine) {
  return engine == Engine::sqlite ? Store::sqlite : engine == Engine::mysql ? Store::mysql : Store::postgres;
}

void sort_changes(Result& changes) {
  const auto key = [scn = changes.index_of("commit_scn"),
                    seq = changes.index_of("change_seq")](const Row& row) {
    return std::pair(std::stoll(row[scn].text), std::stoll(row[seq].text));
  };
  if (!std::ranges::is_sorted(changes.rows, {}, key)) std::ranges::sort(changes.rows, {}, key);
}

}  // namespace

std::string find_stage_table(Database& target, const TableName& source_table) {
  const auto listed = listed_columns(target, source_table);
  return listed.empty() ? "" : stage_table_of(listed.front());
}

ChangeTable read_stage_table(Database& target, const TableName& source_table) {
  ChangeTable table{store_of(target.engine())};
  const auto listed = listed_columns(target, source_table);
  if (listed.empty()) return table;
  const std::string stage_table = stage_table_of(listed.front());
  table.changes = target.read_table({listed.front()[0].text, listed.front()[1].text});
  sort_changes(table.changes);
  for (const Row& column : listed) {
    if (stage_table_of(column) != stage_table)
      throw std::runtime_error("adit_columns lists two stage tables");
    const ChangeTable::Pair pair{table.changes.index_of(column[3].text),
                                 table.changes.index_of(column[4].text)};
    if (!table.pairs.emplace(column[2].text, pair).second) {
      throw std::runtime_error("adit_columns lists " + column[2].text + " twice");
    }
  }
  return table;
}

ChangeTable read_csv_table(const std::filesystem::path& csv_dir, const TableName& source_table,
                           const std::vector<Column>& columns, const Lines& generated) {
  ChangeTable table{Store::csv, read_csv_folder(csv_folder(csv_dir, source_table))};
  const auto& header = table.changes.columns;
  if (header.empty()) return table;
  size_t next = 0;
  while (next < header.size() && !header[next].name.starts_with("old_")) ++next;
  const bool holds_generated = header.size() - next == 2 * columns.size();
  for (const Column& column : columns) {
    if (!holds_generated && std::count(generated.begin(), generated.end(), column.name) > 0) continue;
    table.pairs[column.name] = {next, next + 1};
    next += 2;
  }
  if (next != header.size()) throw std::runtime_error("the CSV header does not have one pair a column");
  return table;
}

}  // namespace adit::test

#include "mine/sqlite/install.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cmath>

#include "base/text.hpp"
#include "mine/sqlite/triggers.hpp"
#include "schemas/embedded.hpp"

namespace adit::sqlite {

int64_t timestamp_of(double julian_day) {
  constexpr double start_of_2000 = 2'451'544.5;
  return std::llround((julian_day - start_of_2000) * 86'400'000) * 1000;
}

void Installer::write(Milliseconds lock_wait, const std::function<void()>& work) {
  const Clock::time_point deadline = Clock::now() + lock_wait;
  while (true) {
    try {
      // Exclusive from the start, so that no wait for readers comes later, with other writers kept out.
      database_.execute_briefly("BEGIN EXCLUSIVE");
      break;
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy || Clock::now() >= deadline) throw;
    }
    pause_or_give_up(Milliseconds(100));
  }
  try {
    renews_seal_ = false;
    work();
    if (renews_seal_)
      database_.execute(
          fmt::format("DROP VIEW IF EXISTS {0}; CREATE VIEW {0} AS SELECT 1 AS sealed", names_.seal));
    database_.execute("COMMIT");
  } catch (const std::exception&) {
    sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

bool Installer::has_journal() {
  return !database_.query("SELECT 1 FROM sqlite_schema WHERE name = ?1", {names_.journal}).empty();
}

void Installer::create_journal(Scn floor) {
  drop_all();
  renew_seal();
  database_.execute(
      replace_all(replace_all(embedded_files().at("source/sqlite_journal.sql"), "{journal}", names_.journal),
                  "{held}", names_.held));
  database_.execute(fmt::format("INSERT INTO {} (id, op, at) VALUES ({}, 'M', julianday('now'))",
                                names_.journal, floor + 1));
}

SourcePosition Installer::mark() {
  Statement insert = database_.prepare(
      fmt::format("INSERT INTO {} (op, at) VALUES ('M', julianday('now')) RETURNING id, at", names_.journal));
  insert.step();
  SourcePosition position{0, insert.integer(0),
                          std::to_string(timestamp_of(sqlite3_column_double(insert.handle(), 1)))};
  insert.step();
  return position;
}

void Installer::create_triggers(const TableSchema& schema, TableId id) {
  renew_seal();
  drop_triggers(names_.triggers_of(id));
  for (const auto& row : database_.query("SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name "
                                         "= ?1 COLLATE NOCASE AND name GLOB ?2 || '*'",
                                         {schema.table.name.table, names_.prefix})) {
    database_.execute("DROP TRIGGER " + enquote(row[0], '"'));
  }
  widen(std::max(schema.table.last_column, schema.goes_by_hidden_rowid() ? schema.rowid_slot() : 0));
  const std::string table = enquote(schema.table.name.table, '"');
  for (const std::string& statement : trigger_statements(schema, id, names_)) database_.execute(statement);
  // A trigger's body is checked only when a statement uses it. That must not be the application's.
  try {
    database_.prepare(fmt::format("INSERT INTO {} DEFAULT VALUES", table));
    database_.prepare(fmt::format("DELETE FROM {}", table));
  } catch (const Error& error) {
    // Functions and collations that only the application has are no fault of the triggers.
    if (error.cause().find("no such column") != std::string::npos ||
        error.cause().find("too large") != std::string::npos) {
      throw Error(Fault::UnsupportedTable,
                  fmt::format("triggers for {} would not work: {}", table, error.cause()),
                  "leave that table out");
    }
  }
}

void Installer::widen(size_t slots) {
  const size_t present = database_.query("SELECT 1 FROM pragma_table_info(?1)", {names_.journal}).size() -
                         journal_prefix_columns;
  for (size_t column = present + 1; column <= slots; ++column) {
    database_.execute(fmt::format("ALTER TABLE {0} ADD COLUMN v{2}; ALTER TABLE {1} ADD COLUMN v{2}",
                                  names_.journal, names_.held, column));
  }
}

void Installer::drop_triggers(const std::string& prefix) {
  for (const auto& row : database_.query(
           "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?1 || '*'", {prefix})) {
    database_.execute("DROP TRIGGER " + enquote(row[0], '"'));
  }
}

void Installer::drop_all() {
  drop_triggers(names_.prefix);
  database_.execute(fmt::format("DROP TABLE IF EXISTS {}; DROP TABLE IF EXISTS {}; DROP VIEW IF EXISTS {}",
                                names_.journal, names_.held, names_.seal));
}

bool Installer::has_seal() {
  return !database_.query("SELECT 1 FROM sqlite_schema WHERE name = ?1", {names_.seal}).empty();
}

void Installer::renew_seal() {
  if (std::exchange(renews_seal_, true)) return;
  for (const auto& row :
       database_.query("SELECT name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?1 || '*' "
                       "AND rowid > (SELECT rowid FROM sqlite_schema WHERE name = ?2)",
                       {names_.prefix, names_.seal})) {
    database_.execute("DROP TRIGGER " + enquote(row[0], '"'));
  }
}

}  // namespace adit::sqlite

// The ETL kit against a model: the source's own tables, read after each of a seeded series of transactions.
#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <random>
#include <set>

#include "tests/end_to_end/etl.hpp"

namespace adit::test {
namespace {

const std::vector<std::string> model_tables = {"keyed", "pair", "heap"};

class RandomHistory {
 public:
  RandomHistory(const Route& route, unsigned seed)
      : pipeline_(route), source_(pipeline_.source()), target_(pipeline_.target()), random_(seed) {
    const bool postgres = source_.engine() == Engine::postgres;
    source_.execute(fmt::format(
        "CREATE TABLE tick (n integer PRIMARY KEY);"
        "CREATE TABLE keyed (id integer PRIMARY KEY {0}, v integer, doc {1});"
        "CREATE TABLE pair (id integer, v integer, doc {1}, part text, PRIMARY KEY (id, part) {0});"
        "CREATE TABLE heap (id integer, v integer, doc {1});"
        "INSERT INTO keyed VALUES (1, 1, '[1]'), (2, 1, NULL); INSERT INTO pair VALUES (1, 1, NULL, 'a');"
        "INSERT INTO heap VALUES (1, 1, '[1]'), (1, 1, '[1]'), (NULL, NULL, NULL); INSERT INTO tick VALUES "
        "(0)",
        postgres ? "DEFERRABLE INITIALLY DEFERRED" : "", postgres ? "json" : "text"));
    pipeline_.adit(R"(SET CSV_DIR ''
      CDCAUDIT TABLE pair OLDCOL_PREFIX was_
      CDCAUDIT TABLE pair NEWCOL_PREFIX is_
      CDCAUDIT TABLE pair OPCOL order
      CDCAUDIT TABLE pair COMMIT_SCN at
      CDCAUDIT TABLE pair CHANGE_SEQ id
      PREPARE SCHEMA $schema LOAD
      CREATE CONSUMER job
      SYNC)");
    note_state();
    states_at_[std::stoll(applied_scn(pipeline_))] = 0;
  }

  void run_round() {
    if (pick(3) == 0) pipeline_.adit("RELOAD TABLE " + any_table() + "\nSYNC");
    // Triggers cannot see a new column before mine has.
    if (source_.engine() == Engine::sqlite && pick(2) == 0) {
      add_column(any_table());
      pipeline_.adit("SYNC");
    }
    for (int count = 0; count < 8; ++count) {
      run_transaction();
      if (source_.engine() == Engine::sqlite && pick(3) == 0) pipeline_.adit("SYNC MINE");
    }
    pipeline_.adit("SYNC\nEXTEND WINDOW job");
    for (const Row& row : target_
                              .query("SELECT commit_scn, max(new_n) FROM " + pipeline_.stage_table("tick") +
                                     " WHERE operation = 'I' GROUP BY 1")
                              .rows) {
      states_at_[std::stoll(row[0].text)] = std::stoul(row[1].text);
    }
    for (const char* verb : {"CURRENT", "HISTORY"}) {
      pick(2) == 0 ? target_.execute(etl_sql(pipeline_, verb, "ALL"))
                   : static_cast<void>(pipeline_.adit(fmt::format("ETL {} RUN ALL", verb)));
    }
    for (const std::string& table : model_tables) {
      CAPTURE(table);
      CHECK(in_order(target_.lines("SELECT * FROM " + kept_table(pipeline_, table, "_current"))) ==
            state(table));
      check_history(table);
      check_net(table);
    }
    check_as_of(any_table());
    pipeline_.adit("PURGE WINDOW job");
    window_start_ = states_.size() - 1;
  }

  void check_all_compare_equal() { CHECK(pipeline_.try_adit("COMPARE ALL") == Success{}); }

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }
  const std::string& any_table() { return model_tables[pick(3)]; }

  void note_state() {
    auto& noted = states_.emplace_back();
    for (const std::string& table : model_tables) noted[table] = source_.query("SELECT * FROM " + table).rows;
  }

  Lines state(const std::string& table, std::optional<size_t> number = std::nullopt) const {
    Lines lines;
    for (const Row& row : states_.at(number.value_or(states_.size() - 1)).at(table))
      lines.push_back(spell_row(row));
    return in_order(lines);
  }

  // The past has the columns of today.
  void add_column(const std::string& table) {
    const std::vector<std::pair<const char*, Value>> defaults = {
        {"integer DEFAULT 7", {Kind::text, "7"}},
        {"text DEFAULT 'it''s; {x}'", {Kind::text, "it's; {x}"}},
        {"integer", {}}};
    const auto& [declaration, value] = defaults[pick(3)];
    extras_[table].push_back(fmt::format("x{}", ++serial_));
    source_.execute(fmt::format("ALTER TABLE {} ADD {} {}", table, extras_[table].back(), declaration));
    for (auto& noted : states_) {
      for (Row& row : noted[table]) row.push_back(value);
    }
  }

  void alter(const std::string& table) {
    std::vector<std::string>& extras = extras_[table];
    const int choice = extras.empty() ? 0 : pick(3);
    if (choice == 0) return add_column(table);
    if (choice == 1) {
      const std::string old_name = std::exchange(extras.back(), fmt::format("x{}", ++serial_));
      return source_.execute(fmt::format("ALTER TABLE {} RENAME {} TO {}", table, old_name, extras.back()));
    }
    source_.execute(fmt::format("ALTER TABLE {} DROP {}", table, extras.back()));
    extras.pop_back();
    for (auto& noted : states_) {
      for (Row& row : noted[table]) row.pop_back();
    }
  }

  std::string any_statement(const std::string& table) {
    const bool postgres = source_.engine() == Engine::postgres;
    const int id = pick(6);
    const char* doc = std::array{"NULL", "'[1]'", "'[1 ]'"}[pick(3)];
    const std::string moved =
        fmt::format("CASE id WHEN {0} THEN {1} WHEN {1} THEN {0} ELSE id END", id, pick(6));
    switch (pick(12)) {
      case 0: return fmt::format("UPDATE {} SET v = {}, doc = {} WHERE id = {}", table, pick(2), doc, id);
      case 1: return fmt::format("UPDATE {} SET v = 1 - v", table);
      case 2: return fmt::format("DELETE FROM {} WHERE id = {} OR id > 8", table, id);
      case 3:
        return fmt::format(
            fmt::runtime(postgres ? "UPDATE {0} SET id = id + 1"
                                  : "UPDATE {0} SET id = id + 101; UPDATE {0} SET id = id - 100"),
            table);
      case 4:
        return fmt::format(
            fmt::runtime(postgres ? "UPDATE {0} SET id = {1}"
                                  : "UPDATE {0} SET id = 100 + {1}; UPDATE {0} SET id = id - 100"),
            table, moved);
      case 5:
        if (pick(3) == 0) return (postgres ? "TRUNCATE " : "DELETE FROM ") + table;
        return fmt::format("DELETE FROM {0} WHERE {1} = (SELECT {1} FROM {0} LIMIT 1)", table,
                           postgres ? "ctid" : "rowid");
      case 6:
        if (!extras_[table].empty())
          return fmt::format("UPDATE {} SET {} = '3' WHERE id = {}", table, extras_[table].back(), id);
        [[fallthrough]];
      default:
        if (table == "heap")
          return fmt::format("INSERT INTO heap (id, v, doc) VALUES ({0}, 1, {1}), ({0}, 1, {1})", id % 2,
                             doc);
        return fmt::format(
            "DELETE FROM {0} WHERE id = {1}; INSERT INTO {0} (id, v, doc{4}) VALUES ({1}, {2}, {3}{5})",
            table, id, pick(2), doc, table == "pair" ? ", part" : "", table == "pair" ? ", 'a'" : "");
    }
  }

  void run_transaction() {
    const bool postgres = source_.engine() == Engine::postgres;
    source_.execute("BEGIN");
    for (int count = 1 + pick(6); count > 0; --count) {
      const std::string& table = any_table();
      postgres&& pick(20) == 0 ? alter(table) : source_.execute(any_statement(table));
      // ALTER TABLE and TRUNCATE refuse a table with checks pending.
      if (postgres) source_.execute("SET CONSTRAINTS ALL IMMEDIATE");
    }
    source_.execute(fmt::format("INSERT INTO tick VALUES ({}); COMMIT", states_.size()));
    note_state();
  }

  void check_history(const std::string& table) {
    const std::string history = kept_table(pipeline_, table, "_history");
    const std::string columns = replace_all(source_.column_names(table), "|", ", ");
    for (const auto& point : states_at_) {
      const auto& [scn, number] = point;
      CAPTURE(point.second);
      CHECK(in_order(target_.lines(
                fmt::format("SELECT {0} FROM {1} WHERE from_scn <= {2} AND (to_scn IS NULL OR to_scn > {2})",
                            columns, history, scn))) == state(table, number));
    }
    CHECK(target_.number("SELECT count(*) FROM " + history + " WHERE to_scn <= from_scn") == 0);
  }

  void check_as_of(const std::string& table) {
    const auto& point = *std::next(states_at_.begin(), pick(static_cast<int>(states_at_.size())));
    const auto& [scn, number] = point;
    CAPTURE(table);
    CAPTURE(point.second);
    CHECK(in_order(etl_rows(pipeline_, "ASOF", fmt::format("{} {}", table, scn))) == state(table, number));
  }

  // The net changes must turn the state before the window into the one after it, with nothing to spare.
  void check_net(const std::string& table) {
    const Lines before = window_start_ ? state(table, window_start_) : Lines();
    std::multiset<std::string> rows(before.begin(), before.end());
    std::set<std::string> removed;
    std::set<std::string> keys;
    Lines added;
    for (const Row& change : target_.query(etl_sql(pipeline_, "NET", table + " job")).rows) {
      const std::string& operation = change[0].text;
      std::array<Row, 2> images;
      for (size_t index = 1; index < change.size(); ++index) images[1 - index % 2].push_back(change[index]);
      if (operation == "T") rows.clear();
      if (operation == "U" || operation == "D") {
        REQUIRE(rows.contains(spell_row(images[0])));
        rows.erase(rows.find(spell_row(images[0])));
        removed.insert(spell_row(images[0]));
      }
      if (operation == "U" || operation == "I") added.push_back(spell_row(images[1]));
      if (operation == "U") CHECK(images[0][0] == images[1][0]);
      if (operation != "T" && table != "heap")
        CHECK(keys.insert(images[operation == "D" ? 0 : 1][0].text).second);
    }
    for (const std::string& row : added) CHECK(!removed.contains(row));
    added.insert(added.end(), rows.begin(), rows.end());
    CHECK(in_order(added) == state(table));
  }

  Pipeline pipeline_;
  Database& source_;
  Database& target_;
  std::mt19937 random_;
  int serial_ = 0;
  std::map<std::string, std::vector<std::string>> extras_;
  // After the load, and after each transaction.
  std::vector<std::map<std::string, std::vector<Row>>> states_;
  std::map<std::int64_t, size_t> states_at_;
  std::optional<size_t> window_start_;
};

void check_random_histories(const Route& route, int rounds) {
  const char* wanted = std::getenv("ADIT_ETL_SEEDS");
  for (int seed = 1; seed <= (wanted != nullptr ? std::stoi(wanted) : 1); ++seed) {
    CAPTURE(seed);
    RandomHistory history(route, seed);
    for (int round = 0; round < (wanted != nullptr ? 5 : rounds); ++round) {
      CAPTURE(round);
      history.run_round();
    }
    history.check_all_compare_equal();
  }
}

TEST_CASE("CURRENT, HISTORY, NET and ASOF agree with the source over random histories") {
  check_random_histories(each_route(), 5);
}

TEST_CASE("they do so in MySQL too, where DDL commits by itself") {
  check_random_histories({Engine::postgres, Engine::mysql}, 3);
}

}  // namespace
}  // namespace adit::test

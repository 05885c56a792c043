#include "tests/support/replay_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

namespace adit::test {

namespace {

using ChangeKey = std::pair<long long, long long>;

// A row as one string, such that two rows are the same only if all kinds and all bytes are.
class Image {
 public:
  void add(const Value& value) {
    constexpr std::string_view marks = "-bidrxt";  // one for each Kind
    text_ += marks[static_cast<size_t>(value.kind)];
    if (value.kind != Kind::null) text_ += std::to_string(value.text.size()) + ':' + value.text;
    text_ += ' ';
    all_null_ = all_null_ && value.kind == Kind::null;
  }

  const std::string& text() const { return text_; }
  bool all_null() const { return all_null_; }

 private:
  std::string text_;
  bool all_null_ = true;
};

[[noreturn]] void fault(const std::string& what, const std::string& image) {
  throw std::runtime_error(what + ": " + image.substr(0, 400));
}

// Plays the changes of one table. Every fault is thrown.
class Player {
 public:
  Player(Engine source, const ChangeTable& table, const std::vector<Column>& columns, const Lines& generated)
      : table_(table) {
    const bool delivered = !table.changes.columns.empty();
    for (const Column& column : columns) {
      if (const auto pair = table.pairs.find(column.name); pair != table.pairs.end()) {
        const Kind kind = table.changes.columns[pair->second.new_index].kind;
        compared_.push_back({column.name, pair->second, {source, table.store, kind}});
      } else if (!delivered) {
        compared_.push_back({column.name, {}, {source, table.store, Kind::text}});
      } else if (std::count(generated.begin(), generated.end(), column.name) == 0) {
        fault("a source column was not delivered", column.name);
      }
    }
  }

  void start_from(const Result& before) { rows_ = images_of(before); }

  void play(std::set<ChangeKey>& keys_of_all_tables) {
    if (table_.changes.rows.empty()) return;
    const size_t operation = table_.changes.index_of("operation");
    const size_t commit_scn = table_.changes.index_of("commit_scn");
    const size_t change_seq = table_.changes.index_of("change_seq");
    ChangeKey last{-1, 0};
    for (const Row& change : table_.changes.rows) {
      const ChangeKey key{std::stoll(change[commit_scn].text), std::stoll(change[change_seq].text)};
      const std::string name = fmt::format("{} ({}, {})", change[operation].text, key.first, key.second);
      if (!keys_of_all_tables.insert(key).second) fault("a key is used twice", name);
      if (key < last) fault("a change is out of order", name);
      last = key;
      play_change(change[operation].text, change, name);
    }
  }

  void compare_with(const Result& after) {
    for (const auto& image : images_of(after)) {
      if (!remove(image)) fault("the replay lacks a row of the source", image);
    }
    if (!rows_.empty()) fault("the replay has a row that the source lacks", *rows_.begin());
  }

 private:
  struct Compared {
    std::string name;
    ChangeTable::Pair pair;
    StoredForm form;
  };

  std::multiset<std::string> images_of(const Result& source_table) const {
    std::multiset<std::string> images;
    if (source_table.rows.empty()) return images;
    std::vector<size_t> places;
    places.reserve(compared_.size());
    for (const Compared& column : compared_) places.push_back(source_table.index_of(column.name));
    for (const Row& row : source_table.rows) {
      Image image;
      for (size_t index = 0; index < places.size(); ++index) {
        image.add(compared_[index].form.expected(row[places[index]]));
      }
      images.insert(image.text());
    }
    return images;
  }

  void play_change(const std::string& operation, const Row& change, const std::string& name) {
    Image old_image;
    Image new_image;
    for (const Compared& column : compared_) {
      old_image.add(column.form.found(change[column.pair.old_index]));
      new_image.add(column.form.found(change[column.pair.new_index]));
    }
    const bool has_old = operation == "U" || operation == "D";
    const bool has_new = operation == "U" || operation == "I" || operation == "L";
    if (!has_old && !has_new && operation != "T") fault("an operation is unknown", name);
    if (!has_old && !old_image.all_null()) fault(name + " has OLD values", old_image.text());
    if (!has_new && !new_image.all_null()) fault(name + " has NEW values", new_image.text());
    if (has_old && !remove(old_image.text()))
      fault(name + " changes a row that is not there", old_image.text());
    if (has_new) rows_.insert(new_image.text());
    if (operation == "T") rows_.clear();
  }

  bool remove(const std::string& image) {
    const auto found = rows_.find(image);
    if (found == rows_.end()) return false;
    rows_.erase(found);
    return true;
  }

  const ChangeTable& table_;
  std::vector<Compared> compared_;
  std::multiset<std::string> rows_;
};

}  // namespace

ReplayCheck::ReplayCheck(Database& source, std::string schema)
    : source_(source), schema_(std::move(schema)), before_(take_snapshot()) {}

Lines ReplayCheck::check_stage_tables(Database& target) const {
  return check("stage", [&](const TableName& table, const std::vector<Column>&, const Lines&) {
    return read_stage_table(target, table);
  });
}

Lines ReplayCheck::check_csv_files(const std::filesystem::path& csv_dir) const {
  return check("CSV",
               [&](const TableName& table, const std::vector<Column>& columns, const Lines& generated) {
                 return read_csv_table(csv_dir, table, columns, generated);
               });
}

ReplayCheck::Snapshot ReplayCheck::take_snapshot() const {
  Snapshot snapshot;
  for (const TableName& table : source_.tables(schema_)) {
    if (!table.name.starts_with("adit_")) snapshot[table] = source_.read_table(table);
  }
  return snapshot;
}

Lines ReplayCheck::check(const std::string& store_name, const Reader& read) const {
  const Snapshot after = take_snapshot();
  if (after.empty()) return {"the schema " + schema_ + " has no table to check"};
  Lines faults;
  std::set<ChangeKey> keys;
  for (const auto& [name, final_rows] : after) {
    try {
      const Lines generated = source_.generated_columns(name);
      const ChangeTable table = read(name, final_rows.columns, generated);
      Player player(source_.engine(), table, final_rows.columns, generated);
      if (before_.contains(name)) player.start_from(before_.at(name));
      player.play(keys);
      player.compare_with(final_rows);
    } catch (const std::exception& error) {
      faults.push_back(fmt::format("{} of {}.{}: {}", store_name, name.schema, name.name, error.what()));
    }
  }
  return faults;
}

}  // namespace adit::test

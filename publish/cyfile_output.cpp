#include "base/checksum.hpp"
#include "base/text.hpp"
#include "ddlgen/stage_row.hpp"
#include "publish/csv_output.hpp"
#include "publish/cyfile_folder.hpp"
#include "publish/cyfile_records.hpp"

namespace adit {
namespace {

/// How far a transaction may take a file past its size before it goes on in the next.
constexpr uint64_t most_overrun = uint64_t{16} << 20;
/// Moving the mark takes five syncs, which this many milliseconds of commits share.
constexpr Milliseconds mark_period{100};

/// One series of files for all tables, in commit order.
class CyfileOutput : public CsvOutput {
 public:
  CyfileOutput(const Settings& settings, const Registry& registry)
      : registry_(registry),
        before_values_(settings.word("CYFILE_BEFORE_VALUES") == "YES"),
        file_size_(settings.size("CSV_FILE_SIZE")),
        folder_(settings),
        state_(folder_.state()),
        heading_(cyfile_heading(state_.names.control(), before_values_)) {
    if (folder_.size() > 0 && state_.heading != heading_) folder_.next_file();
    if (folder_.size() == 0) begin_file();
    folder_.publish(state_.scn);
  }

  void take(trail::Item item, const trail::Reader& reader) override {
    switch (item) {
      case trail::Item::Definition: return define(reader.table());
      case trail::Item::Change: return add(reader.transaction(), reader.change());
      case trail::Item::Event: return note(reader.event());
      case trail::Item::Commit: return commit(reader.transaction());
      case trail::Item::End: return give_up();
    }
  }

  void take_rules() override {
    for (auto& [id, known] : tables_) known.records.reset();
  }

  Milliseconds patience() const override { return mark_period; }
  bool is_due() const override { return false; }
  void publish(Scn scn) override { folder_.publish(scn); }

 private:
  struct Known {
    /// The reader's.
    const Table* table = nullptr;
    /// Made when it is first needed.
    std::optional<CyfileTable> records;
    /// Its description, as `records` has it, is in the current file.
    bool described = false;
  };

  static bool is_stopped(const Table& table) { return table.state.phase == CaptureState::Phase::Stopped; }
  /// The others are described only where they have a change.
  bool is_current(const Table& table) const { return registry_.is_active(table.id) && !is_stopped(table); }

  const CyfileTable& records_of(Known& known) {
    if (known.records) return *known.records;
    known.described = false;
    return known.records.emplace(registry_.with_current_rules(*known.table), before_values_);
  }

  void describe(Known& known) {
    const std::string& description = records_of(known).description();
    if (std::exchange(known.described, true)) return;
    const uint64_t sum = checksum(description);
    if (std::exchange(state_.described[known.table->id], sum) != sum) folder_.append(description);
  }

  void define(const Table& table) {
    Known& known = tables_[table.id] = {&table};
    if (is_stopped(table)) {
      if (!state_.given_up.contains(table.id)) stopping_[table.id];
      return;
    }
    stopping_.erase(table.id);
    if (state_.given_up.erase(table.id) > 0) state_.described.erase(table.id);
    if (!is_current(table)) return;
    make_room(records_of(known).description().size());
    describe(known);
  }

  void note(const TableEvent& event) {
    const auto found = stopping_.find(event.table);
    if (found != stopping_.end()) found->second.push_back(event.description);
  }

  /// At the end of the transaction that stops a table, since its events give the reason.
  void give_up() {
    for (const auto& [id, events] : stopping_) {
      const std::string& reason = state_.given_up[id] =
          events.empty() ? "capture stopped before these files began" : join(events, "; ");
      write(cyfile_give_up(tables_.at(id).table->prepared_as, reason));
    }
    stopping_.clear();
  }

  void add(const Transaction& transaction, const Change& change) {
    Known& known = tables_.at(change.table);
    const CyfileTable& records = records_of(known);
    if (!keeps(records.rules(), change.operation)) return;
    if (!std::exchange(in_transaction_, true)) {
      record_.clear();
      append_cyfile_begin(record_, transaction);
      write(record_);
    }
    if (!records.changes_key(change)) return write_change(known, change.operation, change);
    write_change(known, Operation::Delete, change);
    write_change(known, Operation::Insert, change);
  }

  void write_change(Known& known, Operation operation, const Change& change) {
    record_.clear();
    known.records->append(record_, operation, change);
    make_room(record_.size() + (known.described ? 0 : known.records->description().size()));
    describe(known);
    folder_.append(record_);
  }

  void commit(const Transaction& transaction) {
    give_up();
    if (!std::exchange(in_transaction_, false)) return;
    record_.clear();
    append_cyfile_commit(record_, transaction);
    write(record_);
    if (folder_.size() >= file_size_) turn_file();
  }

  void write(std::string_view record) {
    make_room(record.size());
    folder_.append(record);
  }

  void make_room(size_t size) {
    if (folder_.size() + size + cyfile_end_record.size() > file_size_ + most_overrun) turn_file();
  }

  void turn_file() {
    folder_.next_file();
    begin_file();
  }

  void begin_file() {
    folder_.append(cyfile_opening() + heading_);
    state_.heading = heading_;
    state_.described.clear();
    for (auto& [id, known] : tables_) {
      known.described = false;
      if (is_current(*known.table)) describe(known);
    }
  }

  const Registry& registry_;
  bool before_values_;
  uint64_t file_size_;
  CyfileFolder folder_;
  CyfileState& state_;
  std::string heading_;

  std::map<TableId, Known> tables_;
  /// Tables that have stopped and lack their give-up record, with what has been said of them since.
  std::map<TableId, std::vector<std::string>> stopping_;
  /// A begin record has been written, and lacks its commit.
  bool in_transaction_ = false;
  std::string record_;
};

}  // namespace

std::unique_ptr<CsvOutput> open_cyfile(const Settings& settings, const Registry& registry) {
  return std::make_unique<CyfileOutput>(settings, registry);
}

}  // namespace adit

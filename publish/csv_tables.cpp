#include <unordered_map>

#include "ddlgen/stage_row.hpp"
#include "publish/csv_field.hpp"
#include "publish/csv_folder.hpp"
#include "publish/csv_output.hpp"

namespace adit {
namespace {

constexpr size_t most_buffered = size_t{4} << 20;

Path csv_checkpoint(const Settings& settings) {
  return settings.data_dir() / "csv.json";
}

/// A folder of numbered files for each table, with the stage table's columns.
class CsvTables : public CsvOutput {
 public:
  CsvTables(const Settings& settings, const Registry& registry)
      : registry_(registry),
        folder_(settings.folder("CSV_DIR"), csv_checkpoint(settings), registry.pipeline),
        for_spreadsheet_(settings.word("CSV_FORMAT") == "SPREADSHEET"),
        append_record_(for_spreadsheet_ ? append_spreadsheet_record : append_csv_record),
        file_age_(settings.duration("CSV_FILE_AGE")),
        file_size_(settings.size("CSV_FILE_SIZE")) {}

  void take(trail::Item item, const trail::Reader& reader) override {
    if (item == trail::Item::Change) return add_change(reader);
    if (item != trail::Item::Definition) return;
    write_buffers();
    outputs_.erase(reader.table().id);
  }

  void take_rules() override {
    write_buffers();
    outputs_.clear();
  }

  Milliseconds patience() const override { return file_age_; }
  bool is_due() const override { return folder_.draft_size() + buffered_ >= file_size_; }

  void publish(Scn scn) override {
    write_buffers();
    folder_.publish(scn);
  }

 private:
  struct Output {
    std::string folder;
    std::string header;
    StageRow row;
    std::string buffer;
  };

  std::string header_of(const Layout& layout) const {
    std::vector<Cell> names;
    names.reserve(layout.columns.size());
    for (const StageColumn& column : layout.columns) names.push_back({Form::Text, column.name});
    std::string header = for_spreadsheet_ ? "\xEF\xBB\xBF" : "";
    append_record_(header, names);
    return header;
  }

  void add_change(const trail::Reader& reader) {
    auto found = outputs_.find(reader.table().id);
    if (found == outputs_.end()) {
      write_buffers();  // The table may follow another in the same folder.
      const Table table = registry_.with_current_rules(reader.table());
      const Layout layout = lay_out(table, Dialect::named("postgresql"));
      found = outputs_
                  .emplace(table.id,
                           Output{csv_folder_name(table.prepared_as), header_of(layout), {table, layout}})
                  .first;
    }
    Output& output = found->second;
    const std::span<const Cell> cells =
        output.row.build(reader.transaction(), reader.change(), reader.sequence());
    if (cells.empty()) return;
    const size_t before = output.buffer.size();
    append_record_(output.buffer, cells);
    buffered_ += output.buffer.size() - before;
    if (buffered_ >= most_buffered) write_buffers();
  }

  void write_buffers() {
    if (std::exchange(buffered_, 0) == 0) return;
    for (auto& [id, output] : outputs_) {
      if (!output.buffer.empty()) folder_.append(output.folder, output.header, output.buffer);
      std::string().swap(output.buffer);
    }
  }

  const Registry& registry_;
  CsvFolder folder_;
  bool for_spreadsheet_;
  void (*append_record_)(std::string&, std::span<const Cell>);
  Milliseconds file_age_;
  uint64_t file_size_;
  std::unordered_map<TableId, Output> outputs_;
  size_t buffered_ = 0;
};

}  // namespace

std::unique_ptr<CsvOutput> open_csv_tables(const Settings& settings, const Registry& registry) {
  return std::make_unique<CsvTables>(settings, registry);
}

Scn csv_tables_position(const Settings& settings, const std::string& pipeline) {
  if (!std::filesystem::exists(csv_checkpoint(settings))) return 0;
  return CsvFolder(settings.folder("CSV_DIR"), csv_checkpoint(settings), pipeline).published_scn();
}

}  // namespace adit

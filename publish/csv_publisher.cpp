#include "publish/csv_publisher.hpp"

#include <memory>
#include <unordered_map>

#include "config/registry.hpp"
#include "ddlgen/stage_row.hpp"
#include "publish/csv_field.hpp"
#include "publish/csv_folder.hpp"
#include "trail/reader.hpp"

namespace adit {
namespace {

constexpr size_t most_buffered = size_t{4} << 20;
constexpr Milliseconds longest_wait{50};

CsvFolder open_folder(const Settings& settings, const std::string& pipeline) {
  return {settings.folder("CSV_DIR"), settings.data_dir() / "csv.json", pipeline};
}

std::string header_of(const Layout& layout) {
  std::vector<Cell> names;
  names.reserve(layout.columns.size());
  for (const StageColumn& column : layout.columns) names.push_back({Form::Text, column.name});
  std::string header;
  append_csv_record(header, names);
  return header;
}

}  // namespace

class CsvPublisher::Worker {
 public:
  explicit Worker(const Settings& settings)
      : registry_file_(settings),
        registry_(registry_file_.load()),
        folder_(open_folder(settings, registry_.pipeline)),
        reader_({settings.data_dir(), registry_.pipeline}, csv_reader_name, folder_.published_scn()),
        file_age_(settings.duration("CSV_FILE_AGE")),
        file_size_(settings.size("CSV_FILE_SIZE")) {}

  void run(const std::atomic<bool>& finishing, std::atomic<bool>& hurried) {
    while (true) {
      const bool last_round = finishing;
      const bool at_end = read_some();
      if (reader_.in_transaction()) return;  // Stopped; the next run deletes the drafts.
      const bool done = stop_requested() || (at_end && last_round);
      if (done || hurried.exchange(false) || !at_end || !oldest_ || Clock::now() - *oldest_ >= file_age_)
        publish();
      if (done) return;
      if (at_end) reader_.wait(longest_wait);
      take_rules();
    }
  }

 private:
  struct Output {
    std::string folder;
    std::string header;
    StageRow row;
    std::string buffer;
  };

  void take_rules() {
    if (!registry_file_.changed()) return;
    registry_ = registry_file_.load();
    write_buffers();
    outputs_.clear();
  }

  /// True at the end of the trail; false once files are due, or a stop is requested.
  bool read_some() {
    while (!stop_requested()) {
      switch (reader_.next()) {
        case trail::Item::Definition:
          take_rules();  // They are never older than the definition.
          write_buffers();
          outputs_.erase(reader_.table().id);
          break;
        case trail::Item::Change: add_change(); break;
        case trail::Item::Event: break;
        case trail::Item::Commit:
          if (!oldest_) oldest_ = Clock::now();
          if (folder_.draft_size() + buffered_ >= file_size_ || Clock::now() - *oldest_ >= file_age_)
            return false;
          break;
        case trail::Item::End: return true;
      }
    }
    return false;
  }

  void add_change() {
    auto found = outputs_.find(reader_.table().id);
    if (found == outputs_.end()) {
      write_buffers();  // The table may follow another in the same folder.
      const Table table = registry_.with_current_rules(reader_.table());
      const Layout layout = lay_out(table, Dialect::named("postgresql"));
      found = outputs_
                  .emplace(table.id,
                           Output{csv_folder_name(table.prepared_as), header_of(layout), {table, layout}})
                  .first;
    }
    Output& output = found->second;
    const std::span<const Cell> cells =
        output.row.build(reader_.transaction(), reader_.change(), reader_.sequence());
    if (cells.empty()) return;
    const size_t before = output.buffer.size();
    append_csv_record(output.buffer, cells);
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

  void publish() {
    write_buffers();
    folder_.publish(std::max(reader_.commit_scn(), folder_.published_scn()));
    reader_.acknowledge();
    oldest_.reset();
  }

  RegistryFile registry_file_;
  Registry registry_;
  CsvFolder folder_;
  trail::Reader reader_;
  Milliseconds file_age_;
  uint64_t file_size_;
  std::unordered_map<TableId, Output> outputs_;
  size_t buffered_ = 0;
  /// When the first commit that is not yet published was read.
  std::optional<Clock::time_point> oldest_;
};

CsvPublisher::CsvPublisher(const Settings& settings)
    : thread_([this, worker = std::make_unique<Worker>(settings)] {
        try {
          worker->run(finishing_, hurried_);
        } catch (const std::exception&) {
          failure_ = std::current_exception();
          request_stop();
        }
      }) {}

CsvPublisher::~CsvPublisher() {
  finishing_ = true;
  if (thread_.joinable()) thread_.join();
}

void CsvPublisher::finish() {
  finishing_ = true;
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

int64_t csv_position(const Settings& settings, const std::string& pipeline) {
  return settings.has("CSV_DIR") ? open_folder(settings, pipeline).published_scn() : 0;
}

}  // namespace adit

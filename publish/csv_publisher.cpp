#include "publish/csv_publisher.hpp"

#include "publish/csv_output.hpp"
#include "publish/cyfile_state.hpp"

namespace adit {
namespace {

constexpr Milliseconds longest_wait{50};

std::unique_ptr<CsvOutput> open_csv_output(const Settings& settings, const Registry& registry) {
  if (settings.word("CSV_FORMAT") == "CYFILE") return open_cyfile(settings, registry);
  CyfileState::load(settings).catch_up_control();
  return open_csv_tables(settings, registry);
}

}  // namespace

class CsvPublisher::Worker {
 public:
  explicit Worker(const Settings& settings)
      : registry_file_(settings),
        registry_(registry_file_.load()),
        start_(csv_position(settings, registry_.pipeline)),
        output_(open_csv_output(settings, registry_)),
        reader_({settings.data_dir(), registry_.pipeline}, csv_reader_name, start_) {}

  void run(const std::atomic<bool>& finishing, std::atomic<bool>& hurried) {
    while (true) {
      const bool last_round = finishing;
      const bool at_end = read_some();
      if (reader_.in_transaction()) return;  // Stopped; the next run takes back what is unpublished.
      const bool done = stop_requested() || (at_end && last_round);
      if (done || hurried.exchange(false) || !at_end || !oldest_ || is_overdue()) publish();
      if (done) return;
      if (at_end) reader_.wait(longest_wait);
      take_rules();
    }
  }

 private:
  bool is_overdue() const { return Clock::now() - *oldest_ >= output_->patience(); }

  void take_rules() {
    if (!registry_file_.changed()) return;
    registry_ = registry_file_.load();
    output_->take_rules();
  }

  /// True at the end of the trail; false once files are due, or a stop is requested.
  bool read_some() {
    while (!stop_requested()) {
      const trail::Item item = reader_.next();
      if (item == trail::Item::Definition) take_rules();  // They are never older than the definition.
      output_->take(item, reader_);
      if (item == trail::Item::End) return true;
      if (item != trail::Item::Commit) continue;
      if (!oldest_) oldest_ = Clock::now();
      if (output_->is_due() || is_overdue()) return false;
    }
    return false;
  }

  void publish() {
    output_->publish(std::max(reader_.commit_scn(), start_));
    reader_.acknowledge();
    oldest_.reset();
  }

  RegistryFile registry_file_;
  Registry registry_;
  Scn start_;
  std::unique_ptr<CsvOutput> output_;
  trail::Reader reader_;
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
  if (!settings.has("CSV_DIR")) return 0;
  // One format goes on where another has stopped.
  return std::max(csv_tables_position(settings, pipeline), CyfileState::load(settings).scn);
}

}  // namespace adit

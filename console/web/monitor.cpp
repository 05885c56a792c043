#include "console/web/monitor.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "channel/far_readers.hpp"
#include "console/ddc_file.hpp"
#include "console/health.hpp"
#include "console/process.hpp"
#include "publish/bookmark.hpp"
#include "publish/csv_publisher.hpp"
#include "trail/backlog.hpp"

namespace adit::web {
namespace {

constexpr Milliseconds sample_period{2000};
constexpr size_t remembered_samples = std::chrono::hours(1) / sample_period;

/// Empty if its URL needs an environment that only that apply has.
std::string target_shown(const Settings& settings, const std::string& apply) {
  try {
    return settings.target(apply).shown;
  } catch (const Error&) {
    return "";
  }
}

std::string queues_shown(const Config& config, const std::string& output) {
  std::set<std::string> queues;
  for (const Publication& publication : config.publications) {
    if (output_name(publication.url) == output) queues.insert(publication.url.queue);
  }
  return join({queues.begin(), queues.end()}, ", ");
}

Part part_of(const Config& config, const trail::Folder& folder, ProcessStatus status) {
  const Settings& settings = config.settings;
  Part part{std::move(status), "reader"};
  const std::string& name = part.status.name;
  if (name == mine_process) {
    part.kind = "mine";
  } else if (name == csv_reader_name && settings.has("CSV_DIR")) {
    part.kind = "csv";
    part.destination = settings.folder("CSV_DIR");
  } else if (channel::is_far_reader(name)) {
    part.kind = "far";
  } else if (is_subscriber(name)) {
    part.kind = "subscriber";
  } else if (reads_messages(name)) {
    part.kind = "queue";
    part.destination = queues_shown(config, name);
  } else if (std::ranges::count(settings.applies(), name) > 0) {
    part.kind = "apply";
    part.destination = target_shown(settings, name);
  }
  const trail::Counts counts =
      trail::read_counts(folder, name, [&](Scn) { return part.status.progress.commit_scn; });
  if (counts.tables.empty() && part.kind != "mine" && part.kind != "apply") return part;
  part.changes = 0;
  for (const trail::TableCounts& table : counts.tables) {
    *part.changes += table.changes.total;
    part.conflicts += table.conflicts.total;
  }
  return part;
}

/// Adds the readers that have only a position: the CSV writer, which works whenever mine does, and any that
/// is no longer set.
void add_other_readers(const Settings& settings, const trail::Folder& folder,
                       std::vector<ProcessStatus>& statuses) {
  for (const std::string& reader : folder.known_readers()) {
    if (std::ranges::count(statuses, reader, &ProcessStatus::name) > 0) continue;
    ProcessStatus& status = statuses.emplace_back(ProcessStatus{reader});
    if (reader == csv_reader_name && settings.has("CSV_DIR")) status.state = statuses.front().state;
    status.progress = trail::known_progress(folder.reader_status(reader));
    const std::vector<trail::Waiting> next = trail::waiting_after(folder, status.progress, 1, false);
    status.lag = next.empty() ? Milliseconds(0) : age_of(next.front().transaction.commit_time);
  }
}

}  // namespace

Monitor::Monitor(const Site& site)
    : site_(site),
      registry_file_(site.settings()),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Monitor::read_configuration() {
  const Settings settings = site_.settings();
  std::string stamp = file_stamp(settings.ddc_file());
  Overrides memory = site_.memory();
  if (!config_ || stamp != config_stamp_ || memory != memory_) {
    config_stamp_ = std::move(stamp);
    memory_ = std::move(memory);
    try {
      Config config = DdcFile(settings.ddc_file(), memory_).config();
      if (!config_stamp_.empty() && config.settings.data_dir() == settings.data_dir())
        config_ = std::make_shared<const Config>(std::move(config));
    } catch (const Error&) {
      // Mine keeps its earlier settings too, and its status says why.
    }
  }
  if (!config_) {
    Config bare(settings.ddc_file());
    bare.settings = settings;
    config_ = std::make_shared<const Config>(std::move(bare));
  }
  if (!registry_ || registry_file_.changed())
    registry_ = std::make_shared<const Registry>(registry_file_.load());
}

std::shared_ptr<const Sample> Monitor::sample() {
  const std::lock_guard sampling(sampling_);
  auto sample = std::make_shared<Sample>();
  read_configuration();
  sample->config = config_;
  sample->registry = registry_;
  sample->findings.attempt("processes", [&] {
    const Settings& settings = config_->settings;
    const trail::Folder folder = sample->folder();
    std::vector<ProcessStatus> statuses = process_statuses(settings, folder);
    check_processes(settings, *registry_, statuses, sample->findings);
    add_other_readers(settings, folder, statuses);
    for (ProcessStatus& status : statuses)
      sample->parts.push_back(part_of(*config_, folder, std::move(status)));
    const std::vector<uint32_t> files = folder.files();
    sample->trail_files = files.size();
    sample->trail_bytes = folder.backlog_size() + trail::known_progress(folder.mine_status()).place.offset;
  });
  sample->time =
      std::chrono::duration_cast<Milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::lock_guard lock(mutex_);
  return latest_ = std::move(sample);
}

std::shared_ptr<const Sample> Monitor::latest() {
  if (const std::lock_guard lock(mutex_); latest_) return latest_;
  return sample();
}

std::shared_ptr<const Registry> Monitor::registry() {
  const std::lock_guard sampling(sampling_);
  read_configuration();
  return registry_;
}

void Monitor::run(const std::stop_token& stop) {
  // The first sample waits too, so that it is not of a mine that has yet to connect.
  for (std::unique_lock lock(mutex_);
       !pause_.wait_for(lock, stop, sample_period, [&] { return stop.stop_requested(); });) {
    lock.unlock();
    std::shared_ptr<const Sample> taken;
    try {
      taken = sample();
    } catch (const std::exception& failure) {
      log::debug(std::string("the page's figures: ") + failure.what());
    }
    lock.lock();
    if (!taken) {
      latest_.reset();
      continue;
    }
    if (history_.size() == remembered_samples) history_.pop_front();
    std::vector<Point>& points = history_.emplace_back(taken->time, std::vector<Point>()).second;
    for (const Part& part : taken->parts) points.push_back({part.status.name, part.changes, part.status.lag});
  }
}

Json Monitor::history(int64_t after) const {
  const std::lock_guard lock(mutex_);
  Json rows = Json::array();
  for (const auto& [time, points] : history_) {
    if (time <= after) continue;
    Json parts = Json::object();
    for (const Point& point : points) {
      parts[point.part] = {point.changes ? Json(*point.changes) : Json(),
                           point.lag ? Json(std::chrono::duration<double>(*point.lag).count()) : Json()};
    }
    rows.push_back({{"time", time}, {"parts", std::move(parts)}});
  }
  return rows;
}

}  // namespace adit::web

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "channel/far_readers.hpp"
#include "console/control.hpp"
#include "console/health.hpp"
#include "console/message_status.hpp"
#include "console/process.hpp"
#include "console/status.hpp"
#include "mine/mine.hpp"
#include "publish/bookmark.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

void check_folder(const std::string& role, const Path& folder, uint64_t least_free, Findings& findings) {
  findings.attempt("disk", [&] {
    Path existing = folder;
    while (!std::filesystem::exists(existing)) existing = existing.parent_path();
    if (::access((existing / ".").c_str(), W_OK) != 0) throw_file_error("write " + role + " in", existing);
    const uint64_t free = std::filesystem::space(existing).available;
    const std::string detail = fmt::format("{} free for {} in {}", size_text(free), role, folder.string());
    if (free < least_free)
      throw Error(Fault::File, "only " + detail, "free some space there, or lower HEALTH_MIN_FREE");
    findings.ok("disk", detail);
  });
}

class ProcessCheck {
 public:
  ProcessCheck(const Settings& settings, const Registry& registry, Findings& findings)
      : settings_(settings), findings_(findings), longest_lag_(settings.duration("HEALTH_MAX_LAG")) {
    for (const TableProgress& table : table_progress(settings, registry, "", false))
      last_change_ = std::max(last_change_, table.last_time);
  }

  void check(const ProcessStatus& status) {
    const std::string check = lower(status.name);
    const std::string log = (settings_.data_dir() / "log" / (check + ".log")).string();
    const std::string kind = status.name == mine_process ? "MINE" : "APPLY";
    const std::string detail =
        fmt::format("{}; {}", status.state, status.name == mine_process ? pulse(status) : backlog(status));
    if (!status.troubles.empty()) {
      findings_.fault(check, fmt::format("{}. {}", status.state, join(status.troubles, ". ")), "see " + log);
    } else if (status.state == "disabled") {
      findings_.warn(check, detail,
                     fmt::format("run ENABLE {}, since the trail is kept for it", status.name));
    } else if (!status.pid && is_meant_to_run(settings_, status.name)) {
      findings_.fault(check, "it was started, and is not running now",
                      fmt::format("run START {}, and see {}", kind, log));
    } else if (channel::is_far_reader(status.name) && status.lag > longest_lag_ && !status.waits_for_load) {
      findings_.fault(
          check, detail,
          "run HEALTHCHECK on its machine; or, if it is gone for good, FORGET READER " + status.name);
    } else if (status.lag > longest_lag_ && !status.waits_for_load) {
      findings_.fault(
          check, detail,
          fmt::format("{}, or raise HEALTH_MAX_LAG", !status.pid                ? "run SYNC or START " + kind
                                                     : status.state == "paused" ? "run RESUME " + kind
                                                                                : "see " + log));
    } else if (status.state == "paused") {
      findings_.warn(check, detail, "run RESUME " + kind);
    } else if (status.lag > longest_lag_) {
      findings_.warn(check, detail, "let mine finish the load");
    } else if (!status.lag && !status.pid) {
      findings_.warn(check, detail, "run SYNC or START ALL, before the source's log piles up or expires");
    } else {
      findings_.ok(check, detail);
    }
  }

 private:
  /// Mine's lag runs from its last heartbeat or, in a backlog, from the commit that it has read last.
  std::string pulse(const ProcessStatus& status) const {
    if (!status.lag) return "it has not read the source yet";
    const std::string lag = duration_text(*status.lag);
    const Milliseconds quiet = age_of(last_change_);
    if (status.state != "running") return fmt::format("it has the source's changes until {} ago", lag);
    if (*status.lag <= longest_lag_) {
      return fmt::format("heartbeat {} ago; {}", lag,
                         last_change_ == 0
                             ? "the source has had no change yet"
                             : fmt::format("the source's last change was {} ago", duration_text(quiet)));
    }
    return quiet - *status.lag < Milliseconds(100) && quiet >= *status.lag
               ? fmt::format("it is {} behind the source", lag)
               : fmt::format("no heartbeat for {}, so it is stalled, or the source does not answer it", lag);
  }

  static std::string backlog(const ProcessStatus& status) {
    if (status.lag.value_or(Milliseconds(0)).count() == 0) return "it has applied all that is mined";
    return fmt::format("the oldest commit that it lacks is {} old{}", duration_text(*status.lag),
                       status.waits_for_load ? ", and waits behind a load" : "");
  }

  const Settings& settings_;
  Findings& findings_;
  Milliseconds longest_lag_;
  int64_t last_change_ = 0;
};

void check_trail(const Settings& settings, const trail::Folder& folder, Findings& findings) {
  const std::vector<uint32_t> files = folder.files();
  const auto hole =
      std::ranges::adjacent_find(files, [](uint32_t one, uint32_t next) { return next != one + 1; });
  if (hole != files.end()) throw gap(folder.file(*hole + 1).string() + " is missing");

  const uint64_t size = folder.backlog_size();
  const uint64_t cap = settings.size("TRAIL_MAX_SIZE");
  const std::string detail =
      fmt::format("its full files hold {}, and may hold {}", size_text(size), size_text(cap));
  const std::string cure = "run apply, or raise TRAIL_MAX_SIZE";
  if (size > cap) {
    findings.fault("trail", detail, cure);
  } else if (size > cap / 5 * 4) {
    findings.warn("trail", detail, cure);
  } else {
    findings.ok("trail", detail);
  }
  const std::vector<std::string> readers = trail_readers(settings);
  for (const std::string& reader : folder.known_readers()) {
    if (std::ranges::count(readers, reader) > 0 || channel::is_far_reader(reader) || reads_messages(reader))
      continue;
    findings.warn("trail", fmt::format("it is kept for {}, which is no longer set", reader),
                  "if that is gone for good, run FORGET READER " + reader);
  }
}

void check_table_states(const Registry& registry, const trail::Tail& tail, Findings& findings) {
  size_t flowing = 0;
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active()) continue;
    const std::string trouble = trouble_of(entry, tail);
    const std::string detail = fmt::format("{}: {}", entry.table.prepared_as.text(), trouble);
    if (trouble.empty()) {
      ++flowing;
    } else if (trouble.find("RELOAD") == std::string::npos) {
      findings.ok("tables", detail);
    } else {
      findings.fault("tables", detail, "run RELOAD TABLE " + typed(entry.table.prepared_as));
    }
  }
  findings.ok("tables", fmt::format("{} {} captured", flowing, flowing == 1 ? "table is" : "tables are"));
}

}  // namespace

void check_disks(const Settings& settings, Findings& findings) {
  const uint64_t least_free = settings.size("HEALTH_MIN_FREE");
  check_folder("DATA_DIR", settings.data_dir(), least_free, findings);
  if (settings.has("CSV_DIR")) check_folder("CSV_DIR", settings.folder("CSV_DIR"), least_free, findings);
  for (const std::string& apply : settings.applies()) {
    try {
      const DatabaseUrl target = settings.target(apply);
      if (target.engine == "sqlite")
        check_folder("the target", Path(target.address).parent_path(), least_free, findings);
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) throw;  // The target's own check reports a bad URL.
    }
  }
}

void check_processes(const Settings& settings, const Registry& registry,
                     const std::vector<ProcessStatus>& statuses, Findings& findings) {
  ProcessCheck processes(settings, registry, findings);
  for (const ProcessStatus& status : statuses)
    reads_messages(status.name) ? check_message_reader(settings, status, findings) : processes.check(status);
}

std::optional<int64_t> check_pipeline(const Settings& settings, const Registry& registry,
                                      Findings& findings) {
  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  findings.attempt("processes", [&] {
    check_processes(settings, registry, process_statuses(settings, folder), findings);
  });
  std::optional<int64_t> mined;
  findings.attempt("trail", [&] {
    const trail::Tail tail = trail::find_tail(folder);
    check_table_states(registry, tail, findings);
    check_trail(settings, folder, findings);
    if (!running_process(settings, mine_process))
      mined = tail.source.reaches(registry.start) ? tail.source.log : registry.start.log;
  });
  return mined;
}

}  // namespace adit

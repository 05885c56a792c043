#include "console/message_status.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "console/process.hpp"
#include "console/source_view.hpp"
#include "publish/bookmark.hpp"
#include "publish/feed.hpp"
#include "publish/mappings.hpp"
#include "publish/sink.hpp"
#include "screen/binding.hpp"
#include "trail/backlog.hpp"
#include "trail/load.hpp"

namespace adit {
namespace {

ProcessStatus message_status(const Settings& settings, const trail::Folder& folder, const std::string& name,
                             const ProcessStatus& mine) {
  const BookmarkFile file(settings, name);
  ProcessStatus status{name, mine.state, mine.pid};
  if (is_subscriber(name)) {
    status.pid = FileLock::holder(file.lock_path());
    status.state = status.pid ? "running" : "stopped";
  } else if (const std::optional<Error> trouble = file.trouble()) {
    status.troubles.push_back(fmt::format(
        "{} {}", mine.state == "running" ? "It keeps trying:" : "It ended with", trouble->what()));
  }
  status.progress = trail::known_progress(folder.reader_status(name));
  status.waits_for_load = trail::waits_for_load(folder, status.progress);
  const std::vector<trail::Waiting> next = trail::waiting_after(folder, status.progress, 1, false);
  status.lag = next.empty() ? Milliseconds(0) : age_of(next.front().transaction.commit_time);
  return status;
}

void ask_broker(const Settings& settings, const Mappings& mappings, Findings& findings) {
  std::vector<BrokerUrl> asked;
  for (const Publication& publication : mappings.all) {
    const BrokerUrl& url = publication.url;
    if (std::ranges::any_of(asked, [&](const BrokerUrl& other) { return other.same_access(url); })) continue;
    asked.push_back(url);
    if (!findings.attempt("broker", [&] { probe_broker(url, settings.ddc_file().parent_path()); })) return;
  }
  findings.ok("broker", asked.front().broker() + " answers");
}

}  // namespace

std::vector<ProcessStatus> message_statuses(const Settings& settings, const trail::Folder& folder,
                                            const ProcessStatus& mine) {
  std::vector<ProcessStatus> statuses;
  for (const std::string& name : message_readers(settings))
    statuses.push_back(message_status(settings, folder, name, mine));
  return statuses;
}

std::string mapping_note(const Publication& publication, const NameIndex& names, const Registry& registry,
                         const trail::Tail& tail) {
  const std::optional<TableName> name = names.find(as_captured(publication.subject, names, registry));
  const CapturedTable* entry = name ? registry.latest(*name) : nullptr;
  if (entry == nullptr || !entry->active()) return "its table is not prepared";
  const auto defined = tail.tables.find(entry->table.id);
  const Table table =
      registry.with_current_rules(defined != tail.tables.end() ? defined->second : entry->table);
  std::vector<std::string> notes;
  for (const Name& wanted : publication.columns) {
    const Column* column = find_named_column(table, wanted);
    if (column == nullptr) notes.push_back("mine has seen no column that is now named " + spelled(wanted));
    if (column != nullptr && column->excluded) notes.push_back(spelled(wanted) + " is excluded");
  }
  return join(notes, "; ");
}

void check_message_reader(const Settings& settings, const ProcessStatus& status, Findings& findings) {
  if (const std::optional<Error> trouble = BookmarkFile(settings, status.name).trouble())
    return findings.fault("publish", trouble->cause(), trouble->cure());
  const Milliseconds lag = status.lag.value_or(Milliseconds(0));
  const bool late = lag > settings.duration("HEALTH_MAX_LAG") && !status.waits_for_load;
  const std::string detail = fmt::format(
      "{} is {}; {}", status.name, status.state,
      lag.count() == 0 ? "it has all that is mined"
                       : fmt::format("the oldest commit that it lacks is {} old", duration_text(lag)));
  if (!is_subscriber(status.name)) {
    if (!late) return findings.ok("publish", detail);
    return findings.fault("publish", detail, "run SYNC or START MINE, or raise HEALTH_MAX_LAG");
  }
  if (!late) return findings.ok("subscribers", detail);
  findings.warn("subscribers", detail,
                "the trail is kept for it; if it is gone for good, run UNSUBSCRIBE " +
                    status.name.substr(status.name.find('.') + 1));
}

void check_messages(const Config& config, const Registry& registry, Findings& findings) {
  const Settings& settings = config.settings;
  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  const Outputs outputs = outputs_of(config);
  for (const auto& output : outputs) ask_broker(settings, output.second, findings);
  for (const std::string& name : message_readers(settings)) {
    if (outputs.contains(name) || is_subscriber(name)) continue;
    findings.warn("trail", fmt::format("it is kept for {}, which is no longer published to", name),
                  "if that is gone for good, run UNPUBLISH ALL FROM " + name);
  }
  if (registry.source.empty() || outputs.empty()) return;
  findings.attempt("publish", [&] {
    const NameIndex names = prepared_names(config, registry);
    const trail::Tail tail = trail::find_tail(folder);
    for (const Publication& publication : config.publications) {
      const std::string note = mapping_note(publication, names, registry, tail);
      if (note.empty()) continue;
      findings.warn("publish",
                    fmt::format("{} to {}: {}", publication.subject.text(), publication.url.queue, note),
                    "run PREPARE, or PUBLISH or UNPUBLISH to mend the mapping");
    }
  });
}

std::optional<Error> idle_holder_of_trail(const Settings& settings, const trail::Folder& folder) {
  const std::vector<uint32_t> files = folder.files();
  for (const std::string& name : message_readers(settings)) {
    if (files.empty() || trail::known_progress(folder.reader_status(name)).place.file > files.front())
      continue;
    if (is_subscriber(name) && !FileLock::holder(BookmarkFile(settings, name).lock_path())) {
      return Error(Fault::Process, name + " is not running",
                   "run it, or UNSUBSCRIBE " + name.substr(name.find('.') + 1));
    }
  }
  return std::nullopt;
}

std::optional<Error> wait_for_brokers(const Config& config, const trail::Folder& folder,
                                      const trail::Place& end, std::optional<Milliseconds> patience,
                                      const std::function<bool(const std::string&)>& rest) {
  std::optional<Error> failure;
  for (const auto& [name, mappings] : outputs_of(config)) {
    const BookmarkFile file(config.settings, name);
    // A trouble from before this moment may have been mended since.
    const std::string old_trouble = file.trouble_stamp();
    Clock::time_point last_well = Clock::now();
    for (bool taken_up = false;;) {
      // The bookmark names new mappings only once the reader has gone back for them.
      taken_up = taken_up || file.load().value_or(Bookmark{}).mappings == mappings.fingerprint;
      if (taken_up && trail::known_progress(folder.reader_status(name)).place.reaches(end)) break;
      const std::optional<Error> trouble =
          file.trouble_stamp() == old_trouble ? std::nullopt : file.trouble();
      if (!trouble) last_well = Clock::now();
      if (trouble && (!trouble->passing() || (patience && Clock::now() - last_well > *patience))) {
        if (!failure) failure = trouble;
        break;
      }
      if (!rest(name)) return failure;
    }
  }
  return failure;
}

}  // namespace adit

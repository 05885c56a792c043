#include <fmt/core.h>

#include "apply/ledger.hpp"
#include "base/copied_file.hpp"
#include "base/log.hpp"
#include "channel/far_readers.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "console/sync.hpp"
#include "publish/bookmark.hpp"
#include "publish/csv_publisher.hpp"
#include "trail/writer.hpp"

namespace adit {
namespace {

void reload(Session& session, Subject subject) {
  const Config config = session.config();
  SourceView view(config);
  view.source->require_snapshots();
  const TableName scope = view.resolve(subject);
  if (!Rules(config, view.names).prepares(scope) || (subject.is_table() && view.find(scope) == nullptr)) {
    throw Error(Fault::UnknownTable, subject.text() + " is not prepared, or is no longer in the source",
                "use PREPARE with LOAD");
  }
  if (const SourceTable* table = view.find(scope); table != nullptr && !table->obstacle.empty())
    throw refusal_of(*table);
  const FileLock lock = view.registry_file.lock();
  reconcile(config, *view.source, view.registry_file, {.scope = scope, .reload = true});
  log::info(fmt::format("Mine will reload {}.", subject.text()));
}

/// The highest commit SCN that any output has. A new trail must stay above it.
Scn highest_scn(const Settings& settings, const trail::Folder& folder) {
  Scn highest = std::max(csv_position(settings, folder.pipeline()),
                         trail::known_progress(folder.mine_status()).commit_scn);
  for (const std::string& apply : settings.applies()) {
    highest = std::max(highest, Ledger::position_in(*open_target(settings.target(apply)), folder.pipeline(),
                                                    Share::of(settings, apply)));
  }
  for (const channel::FarReader& reader : channel::far_readers(folder))
    highest = std::max(highest, reader.progress.commit_scn);
  return std::max(highest, highest_message_scn(settings));
}

/// Above every number that the old trail has had, also if that was lost, so that no copy can mix the two.
uint32_t first_file_of_new_trail(const trail::Folder& folder, const Registry& registry) {
  constexpr int bits_for_files = 16;
  const std::vector<uint32_t> files = folder.files();
  return std::max({registry.start.epoch << bits_for_files, files.empty() ? 0 : files.back() + 1,
                   trail::known_progress(folder.mine_status()).place.file + 1});
}

/// What a copy of the trail, and the far sides' state, need to go on into a new trail in the same folder.
class TrailSuccession {
 public:
  explicit TrailSuccession(const trail::Folder& folder) {
    for (const Path& part : {folder.root() / "s_status", folder.root() / "s_msgs"}) {
      for (const std::string& name : list_folder(part)) seconds_[part / name] = written_second(part / name);
    }
    for (const channel::FarReader& reader : channel::far_readers(folder)) {
      const Path note = folder.reader_status(reader.name).parent_path() / "reader.json";
      if (std::optional<std::string> text = read_file(note)) notes_[note] = std::move(*text);
    }
  }

  /// Once the new trail has its files and its readers' folders.
  void hand_over() const {
    for (const auto& [path, second] : seconds_) date_after(path, second);
    for (const auto& [path, text] : notes_) {
      if (std::filesystem::exists(path.parent_path())) swap_file(path, text);
    }
  }

 private:
  std::map<Path, int64_t> seconds_;
  std::map<Path, std::string> notes_;
};

void reload_all(Session& session) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  if (settings.is_far()) throw only_applies(settings.ddc_file());
  RegistryFile registry_file(settings);
  if (!registry_file.exists() || config.selections.empty())
    throw Error(Fault::NotConfigured, "no table is prepared", "use PREPARE with LOAD");
  const trail::Folder folder(settings.data_dir(), registry_file.load().pipeline);
  open_source(settings.source())->require_snapshots();
  highest_scn(settings, folder);  // Nothing is stopped unless every database answers.

  for (const std::string& process : running_processes(settings)) shut_down(settings, process);
  bool delivered = true;
  try {
    sync(session, {.mine = MineJob::Until::Drained, .applies = true});
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    log::warn("not every change so far could be delivered: " + error.cause());
    delivered = false;
  }

  std::vector<std::string> readers = trail_readers(settings);
  for (const std::string& reader : message_readers(settings)) {
    readers.push_back(reader);
    if (trail::known_progress(folder.reader_status(reader)).commit_scn <
        trail::known_progress(folder.mine_status()).commit_scn)
      log::warn(reader + " has not had every change so far, and goes on from the reload without them");
  }
  for (const channel::FarReader& reader : channel::far_readers(folder)) {
    readers.push_back(reader.name);
    if (reader.progress.commit_scn >= trail::known_progress(folder.mine_status()).commit_scn) continue;
    log::warn(reader.name +
              " has not applied every change so far, and may go on from the reload without them");
    delivered = false;
  }

  const FileLock lock = registry_file.lock();
  const Scn floor = highest_scn(settings, folder);
  const Registry registry = reconcile(config, *open_source(settings.source()), registry_file,
                                      {.reload = true, .restart_above = floor});
  const uint32_t first_file = first_file_of_new_trail(folder, registry);
  const TrailSuccession succession(folder);
  const Path aside = settings.data_dir() / fmt::format("trail-before-{}", registry.start.log);
  if (!delivered && std::filesystem::exists(folder.root())) {
    rename_file(folder.root(), aside);
    log::info(
        fmt::format("The old trail is kept in {}; delete it when you no longer need it.", aside.string()));
  }
  std::filesystem::remove_all(folder.root());
  folder.expect(readers);
  trail::Writer(folder, settings.size("TRAIL_FILE_SIZE")).restart_above(floor, first_file);
  registry_file.save(registry);
  succession.hand_over();
  log::info(
      fmt::format("Capture starts again at SCN {}. SYNC or START reloads every table.", registry.start.log));
}

}  // namespace

std::vector<Command> reload_commands() {
  return {{"RELOAD", "{TABLE s.t | SCHEMA s | ALL}",
           "Asks mine to load tables again. Each gets a `T` row, then its rows as `L` rows, from a snapshot "
           "that joins the stream exactly. A table "
           "whose triggers or publication entry were removed gets them back.\n\n"
           "`ALL` is the way out of every gap. It stops mine and apply, delivers what can still be "
           "delivered, installs capture anew and begins a "
           "new trail, which every target and the CSV files may join wherever they stand.",
           [](Words& words) -> Action {
             return {[subject = words.subject(true)](Session& session) {
               subject == Subject{} ? reload_all(session) : reload(session, subject);
             }};
           }}};
}

}  // namespace adit

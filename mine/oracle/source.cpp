#include "mine/oracle/source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "mine/oracle/shape.hpp"
#include "mine/oracle/stream.hpp"
#include "mine/oracle/survey.hpp"
#include "trail/status.hpp"

namespace adit::oracle {
namespace {

class RedoSource : public Source {
 public:
  explicit RedoSource(DatabaseUrl url) : url_(std::move(url)) {}

  void connect() override {
    dictionary_.reset();
    for (const Path& folder : {Path(url_.address), url_.online_logs}) {
      if (folder.empty() || std::filesystem::is_directory(folder)) continue;
      throw Error(Fault::Unreachable, folder.string() + " is not a folder",
                  folder == url_.address
                      ? "set MINE_DATABASE to the folder that Oracle's archived logs come to"
                      : "set MINE_ONLINE_LOGS to the folder of Oracle's online logs");
    }
  }

  bool is_same_database(const DatabaseUrl& /*other*/) override { return false; }
  bool is_installed_here(const Registry& registry) override {
    return registry.source == dictionary().identity();
  }

  Listing list(const Registry& /*registry*/) override {
    Listing listing{dictionary().schemas};
    for (const auto& entry : dictionary().tables) listing.tables.push_back(listed(entry.second));
    std::ranges::sort(listing.tables,
                      [](const SourceTable& a, const SourceTable& b) { return a.name < b.name; });
    return listing;
  }

  Table describe(const SourceTable& table, bool warn) override {
    const DictionaryTable& known = *dictionary().find(table.object);
    if (warn) {
      for (const std::string& doubt : doubts_about(known, dictionary())) log::warn(doubt);
    }
    return shape_of(known, dictionary());
  }

  bool keeps_history() const override { return true; }

  void require_snapshots() const override {
    throw Error(
        Fault::NotConfigured,
        "Oracle's redo holds only changes, so Adit cannot load, reload or compare the rows of its tables",
        "copy the rows with Oracle's tools as of an SCN, and PREPARE the table AS OF the next one, after "
        "UNPREPARE if it is prepared");
  }

  void install(Registry& registry, const Installation& installation) override {
    const bool anew = registry.source.empty();
    mined_.reset();
    const LogFolder folder(url_, dictionary());
    if (anew || !installation.added.empty()) folder.require_one_history();
    if (anew && folder.chain().empty()) folder.require_hope();
    if (!installation.removed.empty()) remove(registry, installation.removed, folder.end_scn());

    std::optional<int64_t> first;
    for (const TableId id : installation.added) {
      const auto as_of = installation.as_of.find(id);
      const int64_t watched =
          place(registry, id, as_of != installation.as_of.end() ? std::optional(as_of->second) : std::nullopt,
                folder);
      first = std::min(watched, first.value_or(watched));
    }
    for (const std::string& warning : std::exchange(warnings_, {})) log::warn(warning);
    if (!anew) return;
    registry.source = dictionary().identity();
    registry.start = {registry.start.epoch + 1,
                      first.value_or(std::max(dictionary().scn, folder.first_scn().value_or(1))), ""};
    log::info("Oracle's redo is an experimental source: check what it delivers against the database.");
  }

  void uninstall(const Registry& registry, Milliseconds /*lock_wait*/) override {
    try {
      const Standing standing(url_, registry);
      for (const auto& entry : standing.tables) warn_of_arrears(standing, entry.second);
    } catch (const Error& error) {
      if (error.fault() != Fault::Damaged) throw;  // A damaged trail must not keep capture from ending.
    }
  }

  std::unique_ptr<Stream> open_stream(Capture& capture) override {
    return open_redo(url_, dictionary(), capture);
  }

  SourcePosition present(const Registry& registry) override {
    const LogFolder folder(url_, dictionary());
    if (const std::optional<std::string> shortfall = folder.shortfall()) log::warn(*shortfall);
    return {registry.start.epoch, std::max(registry.start.log, folder.end_scn()), ""};
  }

  std::unique_ptr<Snapshot> take_snapshot(const Registry& /*registry*/, Milliseconds /*patience*/,
                                          const std::function<void()>& /*meanwhile*/) override {
    require_snapshots();
    return nullptr;
  }

 private:
  const Dictionary& dictionary() {
    if (!dictionary_) dictionary_ = Dictionary::load(url_.dictionary);
    return *dictionary_;
  }

  static void warn_of_arrears(const Standing& standing, const Table& table) {
    if (standing.owes(table))
      log::warn(table.name.text() + " has changes waiting in the logs, which are given up");
  }

  void remove(Registry& registry, const std::vector<TableId>& removed, int64_t end) {
    const Standing standing(url_, registry);
    for (const TableId id : removed) {
      warn_of_arrears(standing, standing.tables.at(id));
      registry.at(id).until = std::max(end, standing.scn);
    }
  }

  /// Decides from which SCN a new entry is captured, and returns the one from which its DDL is looked for.
  int64_t place(Registry& registry, TableId id, std::optional<int64_t> as_of, const LogFolder& folder) {
    CapturedTable& entry = registry.at(id);
    const int64_t known = dictionary().scn;
    const std::optional<int64_t> oldest = folder.first_scn();
    entry.from = as_of ? checked(*as_of, oldest) : std::max({known, oldest.value_or(0), int64_t{1}});
    entry.marks["database"] = dictionary().identity();
    follow_earlier_entries(registry, entry, as_of.has_value());
    // AS OF is also the way past a gap, so the logs before one do not count.
    const int64_t reach = (as_of ? folder.first_scn_leading_to(entry.from) : oldest).value_or(entry.from);
    const int64_t watched = std::min(entry.from, std::max(known, reach));
    if (watched > known) {
      warnings_.insert(fmt::format(
          "the logs begin at SCN {}, after the dictionary's SCN {}, so DDL between the two would go unseen",
          watched, known));
    }
    watch_from(entry.table, watched);
    return watched;
  }

  /// A table that is prepared again goes on where it ended, unless AS OF says otherwise.
  void follow_earlier_entries(Registry& registry, CapturedTable& entry, bool is_as_of) {
    for (CapturedTable& earlier : registry.tables) {
      if (earlier.active() || earlier.table.object != entry.table.object || earlier.marks != entry.marks)
        continue;
      if (!mined_)
        mined_ =
            trail::known_progress(trail::Folder(url_.data_dir, registry.pipeline).mine_status()).source.log;
      // UNPREPARE ALL leaves no SCN in the entry, and has had mine read all that it could.
      const int64_t end = *earlier.until == 0 ? *mined_ : *earlier.until;
      if (!is_as_of) {
        entry.from = std::max(entry.from, end);
        continue;
      }
      if (entry.from < std::min(end, *mined_)) {
        warnings_.insert(
            fmt::format("any change from SCN {} on that has been delivered is delivered again", entry.from));
      }
      earlier.until = std::min(*earlier.until, entry.from);
    }
  }

  static int64_t checked(int64_t as_of, std::optional<int64_t> oldest) {
    if (as_of == 0 && !oldest)
      throw Error(Fault::Gap, "AS OF 0 means the first log, and the folder has none yet",
                  "put it there, or name an SCN");
    if (as_of == 0) return *oldest;
    if (as_of >= oldest.value_or(0)) return as_of;
    throw redo_gap(fmt::format("the oldest log begins at SCN {}, after SCN {}", *oldest, as_of),
                   "put the earlier logs into the folder, or write AS OF 0 to start at the first log");
  }

  DatabaseUrl url_;
  std::optional<Dictionary> dictionary_;
  /// Of one installation, so that a schema's tables give each once.
  std::set<std::string> warnings_;
  std::optional<int64_t> mined_;
};

}  // namespace

std::unique_ptr<Source> make_source(const DatabaseUrl& url) {
  return std::make_unique<RedoSource>(url);
}

}  // namespace adit::oracle

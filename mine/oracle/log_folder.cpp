#include "mine/oracle/log_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit::oracle {
namespace {

/// A recovery area has a folder for each day, three levels down: DATABASE/archivelog/DAY.
constexpr int deepest_log_folder = 3;

std::vector<Path> files_under(const Path& folder) {
  namespace fs = std::filesystem;
  std::vector<Path> paths;
  std::error_code gone;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, gone);
  if (gone) {
    throw Error(Fault::Unreachable,
                fmt::format("cannot read the folder {}: {}", folder.string(), gone.message()),
                "check MINE_DATABASE and MINE_ONLINE_LOGS");
  }
  for (; entry != fs::end(entry); entry.increment(gone)) {
    if (entry.depth() == deepest_log_folder) entry.disable_recursion_pending();
    if (entry->is_regular_file(gone)) paths.push_back(entry->path());
  }
  return paths;
}

/// Of two copies of a log, the higher is read.
int rank_of_copy(const LogFile& file) {
  if (!file.is_readable()) return file.damage ? 0 : 1;
  return !file.online ? 4 : file.header->is_current() ? 2 : 3;
}

}  // namespace

LogFolder::LogFolder(const DatabaseUrl& url, const Dictionary& dictionary)
    : folder_(url.address),
      online_folder_(url.online_logs),
      incarnation_(dictionary.incarnation),
      activation_(dictionary.activation) {
  scan();
}

bool LogFolder::scan() {
  unreadable_.clear();
  const bool changed = scan_folder(folder_, false, archived_);
  scan_online();
  return changed;
}

void LogFolder::scan_online() {
  // A write to an online log need not change its stamp.
  online_.clear();
  if (!online_folder_.empty()) scan_folder(online_folder_, true, online_);
  link();
}

bool LogFolder::scan_folder(const Path& folder, bool online, Files& files) {
  bool changed = false;
  const std::vector<Path> paths = files_under(folder);
  Files earlier = std::exchange(files, {});
  for (const Path& path : paths) {
    Known& known = files[path];
    known.stamp = file_stamp(path);
    if (auto before = earlier.extract(path); !before.empty() && before.mapped().stamp == known.stamp) {
      known = std::move(before.mapped());
      continue;
    }
    try {
      known.log = LogFile::examine(path, online);
    } catch (const Error& error) {
      if (std::ranges::count(unreadable_, error.cause()) == 0) unreadable_.push_back(error.cause());
      known.stamp.clear();
    }
    changed = changed || known.log.has_value();
  }
  // Where the folders overlap, a file is what the more careful reading makes of it.
  for (const Path& path : paths) {
    if (const auto twin = archived_.find(path); online && twin != archived_.end()) twin->second.log.reset();
  }
  return changed ||
         std::ranges::any_of(earlier, [](const auto& gone) { return gone.second.log.has_value(); });
}

void LogFolder::distrust(const Path& path, std::optional<Error> damage) {
  const auto known = archived_.find(path);
  if (known == archived_.end() || !known->second.log) return;
  known->second.log->whole = damage.has_value();
  known->second.log->damage = std::move(damage);
  link();
}

std::vector<const LogFile*> LogFolder::files() const {
  std::vector<const LogFile*> logs;
  for (const Files* files : {&archived_, &online_}) {
    for (const auto& known : *files) {
      if (known.second.log) logs.push_back(&*known.second.log);
    }
  }
  return logs;
}

bool LogFolder::is_own(const LogFile& file) const {
  return file.header && file.header->incarnation == incarnation_ &&
         file.header->database == database_.value_or(file.header->database);
}

void LogFolder::link() {
  const std::vector<const LogFile*> logs = files();
  // A dictionary need not have the id that is in the logs, and a switchover changes the activation id.
  for (const LogFile* file : logs) {
    if (is_own(*file) && file->header->activation == activation_) database_ = file->header->database;
  }
  chain_.clear();
  conflict_.reset();
  const LogFile* first = nullptr;
  for (const LogFile* file : logs) {
    if (!is_own(*file)) continue;
    if (first == nullptr) first = file;
    const LogHeader& header = *file->header;
    const LogFile*& best = chain_.try_emplace(header.sequence, file).first->second;
    const bool ends_differ =
        !header.is_current() && !best->header->is_current() && header.next_scn != best->header->next_scn;
    if (header.thread != first->header->thread) {
      conflict_.emplace(
          Fault::Refused,
          fmt::format("{} is of redo thread {}, and {} of thread {}", file->path.string(), header.thread,
                      first->path.string(), first->header->thread),
          "Adit reads the logs of a single instance only, since one thread of a cluster lacks changes");
    } else if (!conflict_ && (header.database != first->header->database || ends_differ ||
                              header.first_scn != best->header->first_scn)) {
      conflict_.emplace(Fault::Identity,
                        fmt::format("{} and {} are of one incarnation, but of different histories",
                                    file->path.string(), (best == file ? first : best)->path.string()),
                        "take the one out of the folder that is of a copy of the database");
    }
    if (rank_of_copy(*file) > rank_of_copy(*best)) best = file;
  }
}

const LogFile* LogFolder::find(uint32_t sequence) const {
  const auto found = chain_.find(sequence);
  return found == chain_.end() ? nullptr : found->second;
}

const LogFile* LogFolder::containing(int64_t scn) const {
  const auto found = std::ranges::find_if(chain_, [&](const auto& link) {
    const LogHeader& header = *link.second->header;
    return header.first_scn <= scn && (header.is_current() ? link.second->online : scn < header.next_scn);
  });
  return found == chain_.end() ? nullptr : found->second;
}

std::optional<int64_t> LogFolder::first_scn() const {
  return chain_.empty() ? std::nullopt : std::optional(chain_.begin()->second->header->first_scn);
}

std::optional<int64_t> LogFolder::first_scn_leading_to(int64_t scn) const {
  std::optional<int64_t> first;
  for (const auto& [sequence, file] : chain_) {
    if (file->header->first_scn > scn) break;
    if (!chain_.contains(sequence - 1)) first = file->header->first_scn;
  }
  return first;
}

int64_t LogFolder::end_scn() const {
  const auto newest =
      std::find_if(chain_.rbegin(), chain_.rend(), [](const auto& link) { return link.second->whole; });
  if (newest == chain_.rend()) return 0;
  const LogHeader& header = *newest->second->header;
  if (!header.is_current()) return header.next_scn;
  int64_t end = header.first_scn;
  GroupReader reader(*newest->second, LogHeader::first_block);
  for (Group group; reader.next(group) == GroupReader::Step::Group;)
    end = std::max(end, group.highest_scn() + 1);
  return end;
}

std::optional<std::string> LogFolder::shortfall() const {
  if (files().empty()) {
    return fmt::format(
        "{} has no redo log yet; compressed files, backup sets and folders more than {} levels down are not "
        "read",
        folder_.string(), deepest_log_folder);
  }
  if (chain_.empty() || chain_.rbegin()->second->whole) return std::nullopt;
  return chain_.rbegin()->second->path.string() + " is incomplete, so its changes are not waited for";
}

void LogFolder::require_one_history() const {
  if (conflict_) throw Error(*conflict_);
}

void LogFolder::require_hope() const {
  for (const LogFile* file : files()) {
    if (!file->header && file->damage)
      throw Error(Fault::Damaged, file->damage->cause(),
                  "copy it again; or if it is not needed, take it out of the folder");
    if (!file->header || is_own(*file)) continue;
    if (file->header->database == database_ && file->header->incarnation > incarnation_) {
      throw redo_gap(fmt::format("the database was opened with RESETLOGS, as {} shows, so changes that were "
                                 "mined may have been undone",
                                 file->path.string()),
                     "export a dictionary, run UNPREPARE ALL, and prepare the tables again");
    }
    if (chain_.empty()) {
      throw Error(Fault::Identity,
                  fmt::format("no log is of the dictionary's database: {} has the resetlogs id {}, not {}",
                              file->path.string(), file->header->incarnation, incarnation_),
                  "check MINE_DATABASE and MINE_DICTIONARY, or take that log out of the folder");
    }
  }
}

}  // namespace adit::oracle

#include "mine/oracle/log_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"

namespace adit::oracle {
namespace {

/// Logs may be copied out of turn, so a missing one is a gap only once no log has changed for this long.
constexpr Milliseconds out_of_turn_patience{10'000};
/// How long a copy that is awaited may stand still.
constexpr Milliseconds copy_patience{2000};

}  // namespace

LogReader::LogReader(const DatabaseUrl& url, const Dictionary& dictionary)
    : watch_(url.address),
      online_watch_(url.online_logs.empty() ? std::nullopt : std::optional(FolderWatch(url.online_logs))),
      folder_(url, dictionary) {}

void LogReader::look() {
  if (std::exchange(stale_, false) || watch_.wait({}) || scans_.due()) {
    if (folder_.scan()) changed_at_ = Clock::now();
  } else if (online_watch_) {
    folder_.scan_online();
  }
  folder_.require_one_history();
  for (const std::string& cause : folder_.unreadable())
    warn_once(cause + "; if it is a log, mine cannot read it");
  const std::vector<const LogFile*> files = folder_.files();
  const auto other = std::ranges::find_if(
      files, [&](const LogFile* file) { return file->header && !folder_.is_own(*file); });
  if (other != files.end())
    warn_once("logs of another database or incarnation are ignored, such as " + (*other)->path.string());
}

std::optional<Place> LogReader::locate(int64_t scn, bool awaited) {
  stale_ = stale_ || awaited;
  look();
  if (const LogFile* file = folder_.containing(scn))
    return Place{file->header->sequence, LogHeader::first_block};
  const auto later = std::ranges::find_if(folder_.chain(), [&](const auto& link) {
    return link.second->whole && link.second->header->first_scn > scn;
  });
  const bool has_later = later != folder_.chain().end();
  miss(redo_gap(fmt::format(
           "no log in the folder holds SCN {}, at which capture begins{}", scn,
           has_later ? fmt::format("; the next begins at SCN {}", later->second->header->first_scn) : "")),
       awaited, has_later);
  return std::nullopt;
}

void LogReader::seek(Place place, uint32_t sequence, int64_t first_scn) {
  origin_ = place_ = place;
  reader_.reset();
  beginnings_.clear();
  if (first_scn != 0) beginnings_[sequence] = first_scn;
}

bool LogReader::seek_further_back() {
  // Twice as far each time, so that all the reading again stays in proportion.
  Place earlier{origin_.sequence, LogHeader::first_block};
  for (uint32_t steps = place_.sequence - origin_.sequence + 1; steps > 0; --steps, --earlier.sequence) {
    const LogFile* file = folder_.find(earlier.sequence - 1);
    if (file == nullptr || !file->is_readable()) break;
  }
  if (earlier == origin_ || folder_.find(earlier.sequence) == nullptr) return false;
  origin_ = place_ = earlier;
  reader_.reset();
  return true;
}

LogReader::Step LogReader::next(Group& group, bool awaited) {
  // A current log that has no more is opened once again, since its header says when it has ended.
  for (bool fresh = false;; reader_.reset()) {
    if (!reader_ && !(fresh = open(awaited))) return Step::Missing;
    try {
      const Step step = reader_->next(group);
      if (step == Step::End) {
        place_ = {place_.sequence + 1, LogHeader::first_block};
        beginnings_.erase(log_.header->sequence);
        beginnings_.try_emplace(place_.sequence, log_.header->next_scn);
        reader_.reset();
        return step;
      }
      place_ = reader_->place();
      if (step == Step::Group) return step;
      if (log_.online && fresh) {
        reader_.reset();
        if (!log_.header->is_current()) {
          miss(redo_gap(fmt::format("the online log {} cannot be read at block {}, and has no archived copy",
                                    log_.path.string(), place_.block)),
               awaited, true);
        }
        return step;
      }
      folder_.distrust(log_.path, std::nullopt);
    } catch (const Error& error) {
      if (error.fault() != Fault::Damaged || log_.online) throw;
      folder_.distrust(log_.path, error);  // Another copy may be sound.
    }
  }
}

bool LogReader::open(bool awaited) {
  const LogFile* file = folder_.find(place_.sequence);
  if (file == nullptr || !file->is_readable() || file->online) {
    stale_ = stale_ || (awaited && file == nullptr);
    look();
    file = folder_.find(place_.sequence);
  }
  folder_.require_one_history();
  const bool has_later = std::any_of(folder_.chain().upper_bound(place_.sequence), folder_.chain().end(),
                                     [](const auto& link) { return link.second->whole; });
  if (file == nullptr) {
    miss(redo_gap(fmt::format("the log of sequence {} is not in the folder", place_.sequence)), awaited,
         has_later);
    return false;
  }
  if (file->damage) throw Error(*file->damage);
  stuck_ = !file->whole && has_later;
  if (!file->whole) {
    const bool stands_still = Clock::now() - changed_at_ > copy_patience;
    const std::string cause = file->path.string() + " is incomplete";
    if (awaited && stands_still)
      throw redo_gap(cause + ", and is not growing", "finish its copy, or copy it again");
    if (stands_still) warn_once(cause + "; mine waits for the rest of it");
    return false;
  }
  if (const auto known = beginnings_.find(place_.sequence);
      known != beginnings_.end() && known->second != file->header->first_scn) {
    throw redo_gap(
        fmt::format("{} begins at SCN {}, but the logs before it led to SCN {}, so it is of another history",
                    file->path.string(), file->header->first_scn, known->second));
  }
  log_ = *file;
  reader_.emplace(log_, place_.block);
  return true;
}

void LogReader::miss(const Error& gap, bool awaited, bool has_later) {
  folder_.require_hope();
  if (has_later && !stuck_) changed_at_ = Clock::now();
  stuck_ = has_later;
  if (awaited || (has_later && Clock::now() - changed_at_ > out_of_turn_patience)) throw Error(gap);
  if (has_later) warn_once(gap.cause() + "; mine waits while logs are arriving");
}

void LogReader::warn_once(const std::string& message) {
  if (warned_.insert(message).second) log::warn(message);
}

void LogReader::wait(Milliseconds timeout) {
  if (online_watch_) {
    online_watch_->wait(timeout);
  } else if (watch_.wait(timeout)) {
    stale_ = true;
    // A copy gives notice of each write, and every look goes through the whole folder.
    wait_readable(-1, std::min(timeout, Milliseconds(20)));
  }
}

}  // namespace adit::oracle

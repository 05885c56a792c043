#pragma once

#include <set>

#include "base/wait.hpp"
#include "mine/oracle/log_folder.hpp"

namespace adit::oracle {

/// Reads the folder's logs as one, in the order of their sequences, and waits for those that are yet to come.
class LogReader {
 public:
  using Step = GroupReader::Step;

  LogReader(const DatabaseUrl& url, const Dictionary& dictionary);

  /// The start of the log that holds `scn`; nothing if that is yet to come. Throws if it should be there.
  /// `awaited` means that the caller cannot do without it, and so does not wait for a file out of turn.
  std::optional<Place> locate(int64_t scn, bool awaited);
  const LogFolder& folder() const { return folder_; }

  /// Where the next group is read. If the log of `sequence` comes by, it must begin at `first_scn`.
  void seek(Place place, uint32_t sequence, int64_t first_scn);
  /// Makes reading begin further back than it did; false if the folder has no earlier log.
  bool seek_further_back();

  /// After `End`, it goes on with the next log.
  Step next(Group& group, bool awaited);
  /// Of the next group.
  Place place() const { return place_; }
  /// The log that was last read.
  const LogFile& log() const { return log_; }

  void wait(Milliseconds timeout);
  /// A later log is there, and the next is not.
  bool is_stuck() const { return stuck_; }

 private:
  void look();
  bool open(bool awaited);
  void miss(const Error& gap, bool awaited, bool has_later);
  void warn_once(const std::string& message);

  /// Before the folder is scanned, so that no file comes unseen between.
  FolderWatch watch_;
  std::optional<FolderWatch> online_watch_;
  LogFolder folder_;
  bool stale_ = false;
  /// A network file system gives no notice, nor does a subfolder.
  Interval scans_{Milliseconds(1000)};
  Clock::time_point changed_at_ = Clock::now();
  std::set<std::string> warned_;
  bool stuck_ = false;

  Place origin_;
  Place place_;
  std::optional<GroupReader> reader_;
  LogFile log_;
  /// By sequence, the SCN at which a log has to begin.
  std::map<uint32_t, int64_t> beginnings_;
};

}  // namespace adit::oracle

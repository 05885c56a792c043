#pragma once

#include <map>

#include "base/database_url.hpp"
#include "mine/oracle/dictionary.hpp"
#include "mine/oracle/log_file.hpp"

namespace adit::oracle {

/// The redo logs in MINE_DATABASE's folder and in MINE_ONLINE_LOGS, known by their headers.
class LogFolder {
 public:
  /// Scans them. A log is the database's own if it is of the dictionary's incarnation.
  LogFolder(const DatabaseUrl& url, const Dictionary& dictionary);
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;

  /// Each ends the life of every pointer to a file. True if an archived log has come, changed or gone.
  bool scan();
  void scan_online();
  /// Records that reading has found a file damaged, or else incomplete. That holds until the file changes.
  void distrust(const Path& path, std::optional<Error> damage);

  /// Every redo log, also another database's.
  std::vector<const LogFile*> files() const;
  bool is_own(const LogFile& file) const;
  /// The best copy of each of the database's own logs, by sequence.
  const std::map<uint32_t, const LogFile*>& chain() const { return chain_; }
  /// Each is null if there is none.
  const LogFile* find(uint32_t sequence) const;
  const LogFile* containing(int64_t scn) const;
  /// Of the oldest log.
  std::optional<int64_t> first_scn() const;
  /// Of the oldest log from which no sequence is missing up to `scn`, or up to the last log before it.
  std::optional<int64_t> first_scn_leading_to(int64_t scn) const;
  /// Past the last commit of the newest whole log; 0 if there is none. It reads a current log through.
  int64_t end_scn() const;
  /// Why that SCN may be lower than a user expects, in words.
  std::optional<std::string> shortfall() const;

  /// Throws if the logs are of two threads, or two differ under one sequence.
  void require_one_history() const;
  /// Throws if what stands in the folder in place of the next log shows that it will never come.
  void require_hope() const;
  /// Files that could not be opened, in words.
  const std::vector<std::string>& unreadable() const { return unreadable_; }

 private:
  struct Known {
    std::string stamp;
    std::optional<LogFile> log;
  };
  using Files = std::map<Path, Known>;

  bool scan_folder(const Path& folder, bool online, Files& files);
  void link();

  Path folder_;
  Path online_folder_;
  uint32_t incarnation_;
  uint32_t activation_;
  std::optional<uint32_t> database_;
  Files archived_;
  Files online_;
  std::map<uint32_t, const LogFile*> chain_;
  std::optional<Error> conflict_;
  std::vector<std::string> unreadable_;
};

}  // namespace adit::oracle

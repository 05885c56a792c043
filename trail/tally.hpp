#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "base/mapped_file.hpp"
#include "change/change.hpp"
#include "trail/folder.hpp"

/// How many changes of each table a process has written to the trail or taken from it, in `DATA_DIR/figures`.
///
/// Counts must agree with a position that is kept elsewhere, whenever the process is killed. So before a
/// commit can become durable, its new totals are noted as pending under its SCN; afterwards they are settled.
/// Whoever finds pending totals takes those that the position has reached.
namespace adit::trail {

/// The name under which mine counts.
constexpr const char* writer_name = "MINE";

/// One process's side. No call but the constructor makes a system call, unless a file has to grow.
class Tally {
 public:
  /// `position` is the last commit that the process has made durable. A process's first tally begins its run.
  Tally(const Folder& folder, const std::string& process, Scn position);

  /// A change counts once `commit` has followed.
  void count(TableId table) {
    const auto index = static_cast<size_t>(table);
    if (index >= open_.size()) widen(index);
    if (open_[index].changes++ == 0) touched_.push_back(index);
  }
  /// Call it before the commit can become durable. `time` is when the source committed.
  void commit(Scn scn, int64_t time);
  /// Commits up to this one are durable.
  void settle(Scn scn);
  /// The source has nothing more for now.
  void caught_up();

  /// A load's rows count while they are read, and are taken back unless it finishes. `load_read` may be
  /// called from any thread, and must have had all rows before the load can be seen as finished.
  void load_begun(TableId table, bool truncates);
  void load_read(TableId table, uint64_t rows);
  void load_ended(TableId table, bool finished);

  /// The same change, refused again, counts once.
  void conflict(TableId table, Scn scn, int64_t sequence);

 private:
  struct Open {
    uint64_t changes = 0;
    /// With the pending ones.
    uint64_t total = 0;
  };

  void widen(size_t index);

  MappedFile totals_;
  MappedFile pending_;
  /// By table id.
  std::vector<Open> open_;
  std::vector<size_t> touched_;
  /// Keeps `totals_` in place for the thread of a load.
  std::mutex mutex_;
};

struct Count {
  uint64_t total = 0;
  /// Since the process was last started.
  uint64_t this_run = 0;
};

struct TableCounts {
  Count changes;
  Count conflicts;
  /// When the source committed the last change that was counted; 0 if there is none.
  int64_t last_time = 0;
};

struct Counts {
  /// By table id; tables past its end have had nothing.
  std::vector<TableCounts> tables;
  /// The process has had all that the source committed up to this time; 0 if that is not known.
  int64_t as_of = 0;
};

/// A process's counts, whether it runs or not. `reached` is asked about pending totals: it gives the last
/// commit that the process has made durable, and need not look further than the SCN that it is given.
Counts read_counts(const Folder& folder, const std::string& process, const std::function<Scn(Scn)>& reached);

}  // namespace adit::trail

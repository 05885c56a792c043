#include "trail/tally.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>

#include "change/calendar.hpp"

namespace adit::trail {
namespace {

/// "ADITFIG" and the format's version. The files are in this machine's byte order.
constexpr uint64_t tally_mark = 0x4144495446494701;

/// An entry of the totals, at its table's id. Entry 0 has the mark for `changes`, and `as_of` for
/// `last_time`.
struct Totals {
  uint64_t changes;
  int64_t last_time;
  /// Rows of finished loads; the same with those of a running load; and the same before its first row.
  uint64_t loaded;
  uint64_t loading;
  uint64_t load_start;
  uint64_t conflicts;
  Scn conflict_scn;
  int64_t conflict_sequence;
  uint64_t changes_before_run;
  uint64_t conflicts_before_run;
};

/// Totals rather than increments, so that settling can be repeated. Entry 0 has the number of entries for
/// `changes`.
struct Pending {
  Scn scn;
  uint64_t table;
  uint64_t changes;
  int64_t time;
};

Path tally_path(const Folder& folder, const std::string& process, const char* ending) {
  return folder.root().parent_path() / "figures" / (process + ending);
}

/// A kill may come between any two stores, so the compiler must keep their order.
void in_order() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void overwrite(Pending& place, const Pending& entry) {
  constexpr Scn never = std::numeric_limits<Scn>::max();
  place.scn = never;
  in_order();
  place = {never, entry.table, entry.changes, entry.time};
  in_order();
  place.scn = entry.scn;
  in_order();
}

std::span<Pending> in_use(std::span<Pending> file) {
  return file.empty() ? file : file.subspan(1, std::min<uint64_t>(file[0].changes, file.size() - 1));
}

void fold(const Pending& entry, std::span<Totals> totals) {
  if (entry.table == 0 || entry.table >= totals.size() || entry.changes <= totals[entry.table].changes)
    return;
  totals[entry.table].last_time = entry.time;
  totals[entry.table].changes = entry.changes;
}

template <typename Entry>
std::vector<Entry> read_entries(const Path& path) {
  const std::string bytes = read_file(path).value_or("");
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

Count count_since(uint64_t total, uint64_t before) {
  return {total, total - std::min(before, total)};
}

}  // namespace

Tally::Tally(const Folder& folder, const std::string& process, Scn position)
    : totals_(tally_path(folder, process, ".totals")), pending_(tally_path(folder, process, ".pending")) {
  const std::span<Totals> totals = totals_.entries<Totals>();
  if (totals[0].changes == tally_mark) {
    settle(position);
  } else {
    std::ranges::fill(totals, Totals{});
  }
  pending_.entries<Pending>()[0].changes = 0;
  in_order();
  totals[0].changes = tally_mark;

  static bool run_begun = false;
  if (std::exchange(run_begun, true)) return;
  for (Totals& table : totals.subspan(1)) {
    table.changes_before_run = table.changes + std::max(table.loaded, table.loading);
    table.conflicts_before_run = table.conflicts;
  }
}

void Tally::widen(size_t index) {
  const std::lock_guard lock(mutex_);
  totals_.grow_to((index + 1) * sizeof(Totals));
  while (open_.size() <= index) open_.push_back({0, totals_.entries<Totals>()[open_.size()].changes});
}

void Tally::commit(Scn scn, int64_t time) {
  uint64_t used = pending_.entries<Pending>()[0].changes;
  pending_.grow_to((1 + used + touched_.size()) * sizeof(Pending));
  const std::span<Pending> pending = pending_.entries<Pending>();
  for (const size_t index : touched_) {
    open_[index].total += std::exchange(open_[index].changes, 0);
    pending[++used] = {scn, index, open_[index].total, time};
  }
  touched_.clear();
  in_order();
  pending[0].changes = used;
  totals_.entries<Totals>()[0].last_time = time;
}

void Tally::settle(Scn scn) {
  const std::span<Pending> pending = pending_.entries<Pending>();
  if (pending[0].changes == 0) return;
  uint64_t kept = 0;
  for (Pending& entry : in_use(pending)) {
    if (entry.scn <= scn) {
      fold(entry, totals_.entries<Totals>());
    } else if (&pending[++kept] != &entry) {
      in_order();
      overwrite(pending[kept], entry);
    }
  }
  in_order();
  pending[0].changes = kept;
}

void Tally::caught_up() {
  totals_.entries<Totals>()[0].last_time = timestamp_now();
}

void Tally::load_begun(TableId table, bool truncates) {
  widen(static_cast<size_t>(table));
  const std::lock_guard lock(mutex_);
  Totals& totals = totals_.entries<Totals>()[static_cast<size_t>(table)];
  totals.loading = totals.load_start = totals.loaded + (truncates ? 1 : 0);
}

void Tally::load_read(TableId table, uint64_t rows) {
  const std::lock_guard lock(mutex_);
  Totals& totals = totals_.entries<Totals>()[static_cast<size_t>(table)];
  totals.loading = std::max(totals.loading, totals.load_start + rows);
}

void Tally::load_ended(TableId table, bool finished) {
  widen(static_cast<size_t>(table));
  const std::lock_guard lock(mutex_);
  Totals& totals = totals_.entries<Totals>()[static_cast<size_t>(table)];
  if (finished) totals.loaded = std::max(totals.loaded, totals.loading);
  totals.loading = totals.loaded;
  totals.changes_before_run = std::min(totals.changes_before_run, totals.changes + totals.loaded);
}

void Tally::conflict(TableId table, Scn scn, int64_t sequence) {
  widen(static_cast<size_t>(table));
  Totals& totals = totals_.entries<Totals>()[static_cast<size_t>(table)];
  if (totals.conflict_scn != scn || totals.conflict_sequence != sequence) ++totals.conflicts;
  totals.conflict_scn = scn;
  totals.conflict_sequence = sequence;
}

Counts read_counts(const Folder& folder, const std::string& process, const std::function<Scn(Scn)>& reached) {
  // In this order, an entry that is settled meanwhile is seen twice rather than never.
  std::vector<Pending> file = read_entries<Pending>(tally_path(folder, process, ".pending"));
  std::vector<Totals> totals = read_entries<Totals>(tally_path(folder, process, ".totals"));
  if (totals.empty() || totals[0].changes != tally_mark) return {};
  const std::span<Pending> pending = in_use(file);
  const Scn position = pending.empty() ? 0 : reached(pending.back().scn);
  for (const Pending& entry : pending) {
    if (entry.scn <= position) fold(entry, totals);
  }
  Counts counts{{TableCounts{}}, totals[0].last_time};
  for (const Totals& table : std::span(totals).subspan(1)) {
    counts.tables.push_back(
        {count_since(table.changes + std::max(table.loaded, table.loading), table.changes_before_run),
         count_since(table.conflicts, table.conflicts_before_run), table.last_time});
  }
  return counts;
}

}  // namespace adit::trail

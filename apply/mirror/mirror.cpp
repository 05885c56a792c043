#include "apply/mirror/mirror.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"

namespace adit::mirror {
namespace {

/// A batch that fails is cut into this many.
constexpr size_t batch_parts = 4;

template <typename Body>
void doubting_shape(ChangeKey change, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.fault() != Fault::Statement) throw;
    throw StaleShape(error, change);
  }
}

}  // namespace

Mirror::Mirror(Table table, Shape shape, Workbench& bench, Judge& judge)
    : table_(std::move(table)),
      shape_(std::move(shape)),
      sql_(shape_, bench.target().dialect()),
      bench_(bench),
      judge_(judge),
      batches_(bench, shape_, sql_),
      rows_(bench, shape_, sql_),
      has_warned_(std::ranges::count(shape_.columns, Shape::not_yet, &Shape::Column::place) > 0) {}

void Mirror::fill(const std::vector<size_t>& columns) {
  for (const size_t column : columns) {
    bench_.enter(shape_);
    rows_.fill(column);
  }
}

void Mirror::truncate(const Held& change) {
  flush(false);
  judge_.admit(table_, change.key, change.commit_before);
  bench_.enter(shape_);
  merges_load_ = false;
  const auto empty = [&] { return bench_.target().run(sql_.empty()) >= 0; };
  doubting_shape(change.key, [&] {
    if (const std::optional<std::string> refusal = bench_.attempt(empty))
      judge_.halt_table(table_, change, "TRUNCATE", *refusal);
  });
}

void Mirror::begin_first_load() {
  flush(false);
  merges_load_ = false;
  bench_.target().run(sql_.read() + " LIMIT 1", {.row = [&](std::span<const Cell>) { merges_load_ = true; }});
  if (!merges_load_) return;
  const std::string cause = fmt::format("the mirror {} has rows from before its load",
                                        bench_.target().dialect().sql_name(shape_.name));
  if (shape_.key_size == 0 && !judge_.awaits_reload(table_)) {
    throw Error(Fault::StageTable, cause + ", and no key by which to tell them from the loaded ones",
                fmt::format("delete them, or run RELOAD TABLE {}, which does", typed(table_.prepared_as)));
  }
  log::warn(fmt::format("{}; those that the source lacks stay, until RELOAD TABLE {}", cause,
                        typed(table_.prepared_as)));
}

void Mirror::flush(bool goes_on) {
  if (is_idle()) return;
  bench_.enter(shape_);
  const std::span<const Held> changes = held_.all();
  if (!changes.empty()) doubting_shape(changes.front().key, [&] { write(changes); });
  held_.clear();
  if (!goes_on) write_postponed();
}

void Mirror::write(std::span<const Held> changes) {
  while (!changes.empty()) {
    const Held& first = changes.front();
    if (!postponed_.empty() && postponed_.commit_scn() != first.key.first) write_postponed();
    const bool merging = merges_load_ && first.operation == Operation::Load;
    const auto belongs = [&](const Held& change) {
      if (!postponed_.empty() && (change.key.first != first.key.first || postponed_.has_row_of(change)))
        return false;
      return batches_.takes(change) && merging == (merges_load_ && change.operation == Operation::Load);
    };
    NetEffect effect(shape_);
    size_t count = 0;
    while (count < changes.size() && belongs(changes[count]) && effect.add(changes[count])) ++count;
    if (count == 0) {
      write_alone(changes[count++]);
    } else if (batches_.write(effect, merging ? BatchWriter::Manner::Merging : BatchWriter::Manner::Plain)) {
    } else if (count <= batch_parts) {
      for (const Held& change : changes.first(count)) write_alone(change);
    } else {
      for (size_t part = 0, done = 0; part < batch_parts; ++part) {
        const size_t end = count * (part + 1) / batch_parts;
        write(changes.subspan(done, end - done));
        done = end;
      }
    }
    changes = changes.subspan(count);
  }
}

void Mirror::write_alone(const Held& change) {
  if (!postponed_.empty() && postponed_.commit_scn() != change.key.first) write_postponed();
  judge_.admit(table_, change.key, change.commit_before);
  if (postponed_.has_row_of(change)) return postponed_.merge(change);
  if (!is_whole(change.new_row, shape_.columns.size()) && !std::exchange(has_warned_, true)) {
    log::warn(fmt::format("the log lacks values of {}, so its mirror may differ until RELOAD TABLE {}",
                          table_.name.text(), typed(table_.prepared_as)));
  }
  std::optional<Mismatch> mismatch = rows_.write(change);
  if (!mismatch) return;
  if (change.operation == Operation::Load || (mismatch->kind != "DUPLICATE" && mismatch->kind != "ERROR"))
    return judge_.settle({table_, shape_, change}, std::move(*mismatch), rows_);
  postponed_.add(change);
  if (postponed_.is_full()) write_postponed();
}

/// All at once, which lets rows trade places.
bool Mirror::write_together(std::span<const Held> changes) {
  if (changes.size() < 2 || (shape_.key_size > 0 && !shape_.key_is_unique)) return false;
  Shape merged = shape_;
  merged.every_change = false;
  NetEffect effect(merged);
  const auto adds = [&](const Held& change) {
    return is_whole(change.old_row, shape_.columns.size()) &&
           is_whole(change.new_row, shape_.columns.size()) &&
           (shape_.key_size > 0 || change.old_row.empty() || bench_.phrases().has("delete_copies")) &&
           effect.add(change);
  };
  if (!std::ranges::all_of(changes, adds)) return false;
  return batches_.write(effect) ||
         (!shape_.has_own_columns && batches_.write(effect, BatchWriter::Manner::Rewriting));
}

void Mirror::write_postponed() {
  const Postponed postponed = std::exchange(postponed_, {});
  std::vector<Held> changes = postponed.all();
  if (!shape_.has_own_columns && !shape_.every_change && !shape_.in_order && write_together(changes)) return;
  // A chain of moves comes undone from its far end.
  for (size_t before = 0; changes.size() != before;) {
    before = changes.size();
    std::vector<Held> left;
    std::ranges::reverse(changes);
    for (const Held& change : changes) {
      if (rows_.write(change)) left.push_back(change);
    }
    changes = std::move(left);
  }
  std::ranges::sort(changes, {}, &Held::key);
  if (write_together(changes)) return;
  for (const Held& change : changes) {
    if (std::optional<Mismatch> mismatch = rows_.write(change))
      judge_.settle({table_, shape_, change}, std::move(*mismatch), rows_);
  }
}

}  // namespace adit::mirror

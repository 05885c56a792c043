#include "apply/mirror/batch_writer.hpp"

namespace adit::mirror {
namespace {

/// Each statement's rows in the work table, counted from the batch's first step.
enum BatchStep : int64_t { Deleting, Passing, Updating, Inserting, BatchSteps };

}  // namespace

BatchWriter::BatchWriter(Workbench& bench, const Shape& shape, const Sql& sql)
    : bench_(bench), shape_(shape), sql_(sql), before_(shape.columns.size()), after_(shape.columns.size()) {
  if (std::optional<Layout> layout = sql.direct()) direct_.emplace(bench.target(), std::move(*layout));
}

bool BatchWriter::takes(const Held& change) const {
  if (change.alone || shape_.in_order || (shape_.key_size > 0 && !shape_.key_is_unique)) return false;
  if (change.old_row.empty()) return true;
  if (shape_.key_size == 0 && !bench_.phrases().has("delete_copies")) return false;
  if (change.new_row.empty() || (!shape_.has_own_columns && !shape_.every_change)) return true;
  // The row must stay the same row.
  return shape_.key_size > 0 && change.new_row.starts_with(prefix_of(change.old_row, shape_.key_size));
}

bool BatchWriter::note_update(const NetEffect::Entry& entry, Plan& plan) {
  read_row(entry.before, before_);
  read_row(entry.after, after_);
  for (size_t column = shape_.key_size; column < before_.size(); ++column) {
    if (shape_.columns[column].generated || before_[column] == after_[column]) continue;
    if (shape_.columns[column].fixed) return false;
    plan.changed[column] = true;
  }
  plan.updates.push_back(&entry);
  return true;
}

BatchWriter::Plan BatchWriter::plan(const NetEffect& effect, Manner manner) {
  Plan plan{.changed = ColumnSet(shape_.columns.size())};
  for (const NetEffect::Entry& entry : effect.entries()) {
    if (shape_.key_size == 0) {
      if (entry.removed > 0) plan.deletions.emplace_back(entry.before, entry.removed);
      plan.insertions.insert(plan.insertions.end(), entry.added, entry.after);
    } else if (entry.before.empty() && entry.after.empty()) {
      plan.passers.push_back(entry.passer);
    } else if (entry.before.empty() || entry.after.empty() || manner == Manner::Rewriting ||
               !note_update(entry, plan)) {
      if (!entry.before.empty()) plan.deletions.emplace_back(entry.before, 1);
      if (!entry.after.empty()) plan.insertions.push_back(entry.after);
    }
  }
  return plan;
}

bool BatchWriter::write(const NetEffect& effect, Manner manner) {
  const Plan planned = plan(effect, manner);
  const bool directly = direct_ && manner != Manner::Merging;
  const bool only_inserts = planned.deletions.empty() && planned.passers.empty() && planned.updates.empty();
  const int64_t step = directly && only_inserts ? 0 : bench_.open(sql_, BatchSteps);
  const bool refused = bench_
                           .attempt([&] {
                             for (const auto& [row, copies] : planned.deletions)
                               bench_.put(step + Deleting, copies, row, {});
                             for (const Row row : planned.passers) bench_.put(step + Passing, 1, row, {});
                             for (const NetEffect::Entry* entry : planned.updates)
                               bench_.put(step + Updating, 1, entry->before, entry->after);
                             for (size_t index = 0; !directly && index < planned.insertions.size(); ++index)
                               bench_.put(step + Inserting, 1, {}, planned.insertions[index]);
                             if (!directly || !only_inserts) bench_.send();
                             return run(planned, step, manner, directly);
                           })
                           .has_value();
  if (refused && direct_) direct_->reset();
  return !refused;
}

int64_t BatchWriter::count(int64_t step, const std::string& match) {
  return select_number(bench_.target(), sql_.count(step, match));
}

bool BatchWriter::remove(const Plan& plan, int64_t step) {
  int64_t expected = 0;
  for (const auto& deletion : plan.deletions) expected += deletion.second;
  if (expected == 0) return true;
  if (shape_.key_size > 0)
    return bench_.target().run(sql_.remove("delete", step, sql_.equals_old_row())) == expected;
  // One pass over the table for all rows, since it may have no index.
  bench_.say("plan_freely");
  const int64_t deleted = bench_.target().run(sql_.remove("delete_copies", step, sql_.equals_old_row()));
  bench_.say("plan_by_index");
  return deleted == expected;
}

bool BatchWriter::run(const Plan& plan, int64_t step, Manner manner, bool directly) {
  Target& target = bench_.target();
  if (!plan.passers.empty() && count(step + Passing, sql_.has_key(Sql::Side::Old)) != 0) return false;
  if (!remove(plan, step + Deleting)) return false;
  if (!plan.updates.empty()) {
    const std::string update = sql_.update("update", step + Updating, sql_.equals_old_row(), plan.changed);
    const int64_t found = update.empty() ? count(step + Updating, sql_.equals_old_row()) : target.run(update);
    if (found != std::ssize(plan.updates)) return false;
  }
  if (plan.insertions.empty()) return true;
  if (directly) {
    for (const Row row : plan.insertions) {
      read_row(row, after_);
      direct_->add(after_);
    }
    direct_->finish();
    return true;
  }
  const ColumnSet all(shape_.columns.size(), true);
  const std::string has_key = sql_.has_key(Sql::Side::New);
  if (manner == Manner::Merging && shape_.key_is_checked) {
    target.run(sql_.insert(step + Inserting, all, has_key + " AND " + sql_.equals(Sql::Side::New, all)));
    return true;
  }
  const bool must_look = shape_.key_size > 0 && !shape_.key_is_checked;
  return target.run(sql_.insert(step + Inserting, all, must_look ? has_key : "")) ==
         std::ssize(plan.insertions);
}

}  // namespace adit::mirror

#include "apply/mirror/workbench.hpp"

#include <fmt/core.h>

#include "apply/mirror/traits.hpp"
#include "base/text.hpp"

namespace adit::mirror {
namespace {

constexpr size_t sender_bytes = size_t{1} << 20;
/// Each statement reads past the rows of earlier steps. With this many, that costs about as much as clearing.
constexpr size_t most_spent_rows = 100;

}  // namespace

int64_t number_in(const Cell& cell) {
  return cell.form == Form::Int64 ? cell.integer() : to_integer(cell.bytes).value_or(0);
}

int64_t select_number(Target& target, const std::string& sql) {
  int64_t number = 0;
  target.run(sql, {.row = [&](std::span<const Cell> row) { number = number_in(row[0]); }});
  return number;
}

RowSender::RowSender(Target& target, Layout layout) : target_(target), layout_(std::move(layout)) {
  for (size_t index = 0; index < layout_.columns.size(); ++index) {
    if (Lacks lacks(layout_.columns[index].type, target.dialect()); !lacks.all().empty())
      lacks_.emplace_back(index, std::move(lacks));
  }
}

void RowSender::add(std::span<const Cell> row) {
  for (const auto& [index, lacks] : lacks_) {
    if (const std::string_view what = lacks.in(row[index]); !what.empty())
      throw Error(Fault::Refused, fmt::format("{} cannot hold {}", target_.dialect().title, what), "");
  }
  if (!inserter_) inserter_ = target_.inserter(layout_);
  size_ += inserter_->add(row);
  if (size_ >= sender_bytes) finish();
}

void RowSender::finish() {
  if (std::exchange(size_, 0) == 0) return;
  inserter_->send();
  target_.await_rows();
}

void RowSender::reset() {
  inserter_.reset();
  size_ = 0;
}

void Workbench::say(const char* phrase) {
  if (phrases().has(phrase)) target().execute(phrases()(phrase));
}

bool Workbench::silence() {
  if (may_silence_) {
    if (*may_silence_) say("silence");
    return *may_silence_;
  }
  say("savepoint");
  try {
    say("silence");
    may_silence_ = phrases().has("silence");
  } catch (const Error& error) {
    if (error.fault() != Fault::NeedsAdministrator) throw;
    say("undo");
    may_silence_ = false;
  }
  say("release");
  return *may_silence_;
}

void Workbench::enter(const Shape& shape) {
  if (!std::exchange(entered_, true)) {
    silence();
    // Nothing tells the planner how few rows a work table has.
    say("plan_by_index");
  }
  if (*may_silence_) return;
  if (std::exchange(table_is_silenced_, false)) target().wake_triggers();
  table_is_silenced_ = target().silence_triggers(shape.name);
  if (table_is_silenced_) return;
  // Asked each time, since one may be added at any moment.
  const std::string trigger = Traits::of(target(), shape.name).detail("trigger");
  if (trigger.empty()) return;
  throw Error(
      Fault::NeedsAdministrator,
      fmt::format("the mirror {} has a trigger or foreign key ({}), and apply may not keep it from acting",
                  work_.dialect().sql_name(shape.name), trigger),
      phrases()("silence_cure"));
}

void Workbench::leave() {
  if (!std::exchange(entered_, false)) return;
  if (std::exchange(table_is_silenced_, false)) target().wake_triggers();
  if (*may_silence_) say("wake");
  say("plan_freely");
}

std::optional<std::string> Workbench::attempt(const std::function<bool()>& body) {
  std::optional<std::string> refusal;
  say("savepoint");
  try {
    if (!body()) refusal = "";
  } catch (const Error& error) {
    if (error.fault() != Fault::Refused) throw;
    if (table_ != nullptr) table_->sender.reset();
    refusal = error.cause();
  }
  if (refusal) say("undo");
  say("release");
  return refusal;
}

int64_t Workbench::open(const Sql& sql, int64_t count) {
  const Layout& layout = sql.work();
  auto found = tables_.find(layout.name.table);
  if (found == tables_.end()) {
    target().run(sql.create_work());
    // An earlier pass may have left it.
    found = tables_.emplace(layout.name.table, WorkTable{{target(), layout}, most_spent_rows}).first;
  }
  table_ = &found->second;
  if (table_->rows >= most_spent_rows) {
    target().run(phrases()("clear_work", {{"work", work_.dialect().sql_name(layout.name)}}));
    table_->rows = 0;
  }
  cells_.resize(layout.columns.size());
  return std::exchange(steps_, steps_ + count);
}

void Workbench::put(int64_t step, int64_t copies, Row old_row, Row new_row) {
  Scalar step_bytes;
  Scalar copies_bytes;
  cells_[0] = step_bytes.set(Form::Int64, step);
  cells_[1] = copies_bytes.set(Form::Int64, copies);
  const size_t width = cells_.size() / 2 - 1;
  read_row(old_row, std::span(cells_).subspan(2, width));
  read_row(new_row, std::span(cells_).last(width));
  for (Cell& cell : cells_) {
    if (cell.form == Form::NotSent) cell = {};
  }
  ++table_->rows;
  table_->sender.add(cells_);
}

}  // namespace adit::mirror

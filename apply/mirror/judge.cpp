#include "apply/mirror/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "ddlgen/stored_value.hpp"

namespace adit::mirror {
namespace {

/// Records wait for the commit, since writing them takes a lock that other pipelines need too.
constexpr size_t most_settled_bytes = size_t{4} << 20;

const char* operation_name(Operation operation) {
  switch (operation) {
    case Operation::Insert: return "INSERT";
    case Operation::Update: return "UPDATE";
    case Operation::Delete: return "DELETE";
    case Operation::Load: return "LOAD";
    default: return "TRUNCATE";
  }
}

std::string json_of_row(const Shape& shape, Row row) {
  if (row.empty()) return "";
  Layout layout;
  for (const Shape::Column& column : shape.columns) layout.columns.push_back({.name = column.name});
  std::vector<Cell> cells(shape.columns.size());
  read_row(row, cells);
  return row_json(layout, cells);
}

/// The values as the target prints them, by column name.
std::map<std::string, std::optional<std::string>> texts_of_row(const Shape& shape, Row row,
                                                               const Dialect* dialect) {
  std::vector<Cell> cells(shape.columns.size());
  read_row(row, cells);
  std::map<std::string, std::optional<std::string>> texts;
  std::string scratch;
  for (size_t index = 0; index < cells.size(); ++index) {
    const Shape::Column& column = shape.columns[index];
    if (column.generated) continue;
    std::optional<std::string>& text = texts[column.source_name];
    if (!cells[index].has_value()) continue;
    append_text(text.emplace(),
                dialect != nullptr ? as_stored(cells[index], column.type, *dialect, scratch) : cells[index]);
  }
  return texts;
}

std::optional<size_t> place_of_column(const Shape& shape, const std::string& name) {
  auto found = std::ranges::find(shape.columns, name, &Shape::Column::source_name);
  if (found == shape.columns.end()) {
    found = std::ranges::find_if(shape.columns, [&](const Shape::Column& column) {
      return same_ignoring_case(column.source_name, name);
    });
  }
  return found == shape.columns.end() ? std::nullopt : std::optional<size_t>(found - shape.columns.begin());
}

Halt::Then then_of(const ConflictHandler& handler) {
  return handler.action == "ABORT"   ? Halt::Then::End
         : handler.action == "PAUSE" ? Halt::Then::Pause
                                     : Halt::Then::Retry;
}

}  // namespace

ConflictHandler handler_for(const StageRules& rules, const std::string& operation, const std::string& kind) {
  const std::string group = operation == "LOAD"                             ? "INSERT"
                            : operation == "TRUNCATE" || operation == "DDL" ? "TRANSACTION"
                                                                            : operation;
  auto found = rules.handlers.find(group + " " + kind);
  if (found == rules.handlers.end() && kind == "DUPLICATE") found = rules.handlers.find(group + " ERROR");
  if (found == rules.handlers.end())
    return {operation == "LOAD" && kind == "DUPLICATE" ? "OVERWRITE" : "RETRY"};
  const bool needs_a_row = found->second.action == "OVERWRITE" || !found->second.column.empty();
  return kind == "ERROR" && needs_a_row ? ConflictHandler() : found->second;
}

Judge::Judge(TargetWork& work, const Registry& registry, std::function<bool()> in_mesh)
    : work_(work), registry_(registry), in_mesh_(std::move(in_mesh)) {}

bool Judge::awaits_reload(const Table& table) const {
  const CapturedTable* entry = registry_.find(table.id);
  return entry != nullptr && entry->active() &&
         entry->load_requests > std::max(table.state.loaded, table.state.load_request);
}

bool Judge::has_waiting(const Table& table) const {
  return std::ranges::any_of(on_record_, [&](const auto& entry) {
    return entry.second.table == table.name && entry.second.resolution.empty();
  });
}

void Judge::leave_to_load(const Table& table) {
  for (auto& [change, conflict] : on_record_) {
    if (conflict.table != table.name || !conflict.resolution.empty()) continue;
    conflict.resolution = "RELOAD";
    Conflicts(work_.ready(), registry_.pipeline).resolve(conflict.id, conflict.resolution);
  }
}

void Judge::admit(const Table& table, ChangeKey change, Scn commit_before) {
  if (!knows(change)) return;
  const Conflict& known = on_record_.at(change);
  const ConflictHandler handler = choose(table, known);
  if (known.resolution != "ABORT" && (!known.resolution.empty() || handler.action != "PAUSE")) return;
  Conflict whole = Conflicts(work_.ready(), registry_.pipeline).find(known.id).value_or(known);
  whole.resolution = known.resolution;
  throw Halt(whole, table.id, commit_before, then_of(handler));
}

Conflict Judge::describe(const Case& it, const Mismatch& mismatch) const {
  const Conflict known = knows(it.change.key) ? on_record_.at(it.change.key) : Conflict();
  return {.id = known.id,
          .change = it.change.key,
          .table = it.table.name,
          .detail = mismatch.detail,
          .resolution = known.resolution,
          .kind = mismatch.kind,
          .operation = operation_name(it.change.operation),
          .old_row = json_of_row(it.shape, it.change.old_row),
          .new_row = json_of_row(it.shape, it.change.new_row),
          .target_row = json_of_row(it.shape, mismatch.target_row)};
}

ConflictHandler Judge::choose(const Table& table, const Conflict& conflict) const {
  const std::string& resolution = conflict.resolution;
  if (resolution == "ABORT" || resolution == "FORCE" ||
      (resolution == "OVERWRITE" && conflict.kind != "ERROR"))
    return {resolution};
  for (auto other = on_record_.lower_bound({conflict.change.first, 0});
       other != on_record_.end() && other->first.first == conflict.change.first; ++other) {
    if (other->second.resolution == "IGNOREALL") return {"DISCARD"};
  }
  // On a node of a mesh, no load replaces the rows, and one that differs may be the node's own change.
  if (awaits_reload(table) && conflict.operation != "DDL" && !in_mesh()) return {"RELOAD"};
  ConflictHandler handler = handler_for(table.rules, conflict.operation, conflict.kind);
  // The source has changed rows unseen, so the mirror is known to differ through no fault of its own.
  if (table.state.needs_reload && handler.action == "RETRY" && conflict.kind != "ERROR" && !in_mesh())
    return {"OVERWRITE"};
  return handler;
}

/// One total order of rows, whichever side has which; so two databases that mirror each other agree.
bool Judge::source_wins(const Case& it, const Mismatch& mismatch, const ConflictHandler& handler,
                        size_t column, RowWriter& writer) const {
  if (mismatch.target_row.empty()) return true;
  const int64_t order = writer.order(column);
  if (order != 0) return (order > 0) == (handler.action == "NEWER" || std::abs(order) == 2);
  // On a tie a deletion loses, since the other side brings its row back.
  return !it.change.new_row.empty() && texts_of_row(it.shape, it.change.new_row, &work_.dialect()) >
                                           texts_of_row(it.shape, mismatch.target_row, nullptr);
}

void Judge::settle(const Case& it, Mismatch mismatch, RowWriter& writer) {
  // A second round is for an overwrite that was refused.
  for (const std::string in_the_way = mismatch.target_row;;) {
    Conflict conflict = describe(it, mismatch);
    ConflictHandler handler = choose(it.table, conflict);
    if (!handler.column.empty()) {
      const std::optional<size_t> column = place_of_column(it.shape, handler.column);
      conflict.detail += column ? fmt::format(" ({})", handler.text())
                                : fmt::format(", and has no column for {}", handler.text());
      handler.action = !column                                               ? "RETRY"
                       : source_wins(it, mismatch, handler, *column, writer) ? "OVERWRITE"
                                                                             : "DISCARD";
    }
    if (handler.action == "RETRY" || handler.action == "PAUSE" || handler.action == "ABORT")
      throw Halt(conflict, it.table.id, it.change.commit_before, then_of(handler));
    if (handler.action == "OVERWRITE" || (handler.action == "FORCE" && mismatch.kind == "TOO_MANY")) {
      if (const std::optional<std::string> refusal = writer.overwrite(mismatch)) {
        mismatch = {"ERROR", *refusal, in_the_way};
        continue;
      }
    }
    // A table that is about to be replaced may have a mismatch for each change.
    if (handler.action == "RELOAD" && conflict.id == 0) return;
    if (conflict.resolution != "IGNOREALL") conflict.resolution = handler.action;
    return note(it.table.id, std::move(conflict));
  }
}

void Judge::halt_table(const Table& table, const Held& change, const char* operation,
                       const std::string& cause) const {
  Conflict conflict = knows(change.key) ? on_record_.at(change.key) : Conflict();
  conflict = {conflict.id, change.key, table.name, cause, conflict.resolution, "ERROR", operation};
  throw Halt(conflict, table.id, change.commit_before, then_of(handler_for(table.rules, operation, "ERROR")));
}

void Judge::note(TableId table, Conflict conflict) {
  if (conflict.id == 0) ++counts_[table];
  if (knows(conflict.change)) on_record_.at(conflict.change).resolution = conflict.resolution;
  settled_bytes_ +=
      sizeof conflict + conflict.old_row.size() + conflict.new_row.size() + conflict.target_row.size();
  settled_.push_back(std::move(conflict));
  if (settled_bytes_ >= most_settled_bytes) write_settled();
}

void Judge::write_settled() {
  if (settled_.empty()) return;
  Conflicts(work_.ready(), registry_.pipeline).write(settled_);
  settled_.clear();
  settled_bytes_ = 0;
}

std::map<TableId, int64_t> Judge::close(Scn scn) {
  write_settled();
  // A schema change between commits has the SCN of none.
  while (!on_record_.empty() &&
         on_record_.begin()->first <= std::max(passed_ddl_, ChangeKey(scn, INT64_MAX))) {
    const Conflict passed = on_record_.extract(on_record_.begin()).mapped();
    if (passed.resolution.empty()) Conflicts(work_.ready(), registry_.pipeline).resolve(passed.id, "RETRY");
  }
  return std::exchange(counts_, {});
}

}  // namespace adit::mirror

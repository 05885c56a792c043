#include "apply/stage_output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/partitions.hpp"
#include "base/log.hpp"

namespace adit {

StageOutput::StageOutput(TargetWork& work, StageTables& tables, const Registry& registry,
                         const trail::Reader& reader, Scn position, std::optional<ChangeRange> suspects)
    : work_(work),
      tables_(tables),
      registry_(registry),
      reader_(reader),
      position_(position),
      suspects_(std::move(suspects)) {}

Moment StageOutput::now(bool taking) const {
  if (!reader_.in_transaction()) return Moment::after(std::max(reader_.commit_scn(), position_));
  const Scn scn = reader_.transaction().commit_scn;
  return {{scn, reader_.sequence() - (taking ? 1 : 0)}, scn};
}

bool StageOutput::knows_definition() {
  const Table& table = reader_.table();
  const auto known = outputs_.find(table.id);
  if (known == outputs_.end()) return false;
  // Each table's first change brings a definition that says no more than that.
  known->second.defined.state.fed = table.state.fed;
  return known->second.defined == table;
}

void StageOutput::take_definition() {
  const Table& table = reader_.table();
  work_.outbox().flush();
  outputs_.erase(table.id);
  // NODDL keeps a stage table as it is until the reload.
  if (registry_.is_active(table.id) && table.state.phase != CaptureState::Phase::Stopped)
    output_at_hand(false);
}

StageOutput::Output& StageOutput::output_at_hand(bool taking, const std::set<uint32_t>& as_text) {
  const Table& defined = reader_.table();
  if (const auto found = outputs_.find(defined.id); found != outputs_.end()) return found->second;
  Target& target = work_.ready();
  Table table = registry_.with_current_rules(defined);
  for (Column& column : table.columns) {
    if (as_text.contains(column.id)) column.type = {Kind::Any};
  }
  // A table that was prepared or made again takes over its predecessor's stage table.
  if (floors_.contains(table.prepared_as)) {
    std::erase_if(outputs_,
                  [&](const auto& output) { return output.second.layout->prepared_as == table.prepared_as; });
  }
  const Layout& layout = tables_.provide(table, now(taking), work_.before_ddl);
  if (!floors_.contains(table.prepared_as)) floors_[table.prepared_as] = tables_.last_commit_in(layout);
  const Scn floor = floors_.at(table.prepared_as);
  Output output{defined, &layout, {table, layout}, {target.inserter(layout), {table.id}}, floor};
  for (size_t place = 0; place < table.columns.size() && table.engine == "sqlite"; ++place) {
    if (table.columns[place].key && !layout.key_had_null && !layout.key_is_excluded)
      output.nullable_key.push_back(place);
  }
  output.until = tables_.serves_until(table.prepared_as);
  size_t cell = 0;
  for (const StageColumn& column : layout.columns) {
    if (!column.live || !target.dialect().statements.contains("respell")) continue;
    if (Lacks lacks(column.type, target.dialect()); column.source_id != 0 && !lacks.all().empty())
      output.doubts.push_back({cell, column.source_id, std::move(lacks)});
    ++cell;
  }
  return outputs_.emplace(table.id, std::move(output)).first->second;
}

void StageOutput::take_event() {
  if (reader_.event().needs_reload) note_flaw(Flaw::Unseen, reader_.event().description);
}

void StageOutput::pass_change() {
  output_at_hand(true);
  note_flaw(Flaw::Unseen, "a change was discarded");
}

std::pair<StageOutput::Output&, std::span<const Cell>> StageOutput::fitted_output(ChangeKey key) {
  Output* output = &output_at_hand(true);
  const auto build = [&] { return output->row.build(reader_.transaction(), reader_.change(), key.second); };
  const auto renew = [&](const std::set<uint32_t>& as_text) {
    work_.outbox().flush();
    outputs_.erase(reader_.table().id);
    output = &output_at_hand(true, as_text);
  };
  if (key > output->until) renew({});
  const std::span<const Cell> row = build();
  if (row.empty() || output->doubts.empty()) return {*output, row};
  std::set<uint32_t> unfit;
  for (const Doubt& doubt : output->doubts) {
    const std::string_view what = doubt.lacks.in(row[doubt.cell]);
    if (what.empty() || !unfit.insert(doubt.source_id).second) continue;
    log::info(fmt::format("{}.{} has {}, so its stage columns must be text", reader_.table().name.text(),
                          reader_.table().column(doubt.source_id)->name, what));
  }
  if (unfit.empty()) return {*output, row};
  renew(unfit);
  return {*output, build()};
}

void StageOutput::rehearse_change() {
  fitted_output({reader_.transaction().commit_scn, reader_.sequence()});
}

void StageOutput::take_change() {
  const ChangeKey key{reader_.transaction().commit_scn, reader_.sequence()};
  const auto [output, row] = fitted_output(key);
  note_lineage(output, key);
  if (row.empty()) return;
  if (key.first <= output.floor) throw_out_of_order(output);
  work_.begin();
  if (key.first >= output.provided_until) {
    output.provided_until = output.layout->partition_span == 0
                                ? std::numeric_limits<Scn>::max()
                                : provide_partitions(work_.ready(), *output.layout, key.first);
  }
  if (suspects_ && suspects_->contains(reader_.table().id, key)) return send_alone(output, key, row);
  work_.outbox().add(output.lane, key, row);
}

Lineage& StageOutput::lineage_to_write() {
  work_.ready();
  return tables_.lineage();
}

void StageOutput::note_flaw(Flaw flaw, const std::string& description) {
  const TableName& table = reader_.table().prepared_as;
  if (!tables_.lineage().has(table, flaw))
    lineage_to_write().add(table, flaw, reader_.transaction().commit_scn, description);
}

/// What the change at hand means to the ETL kit. For nearly all, that is nothing.
void StageOutput::note_lineage(Output& output, ChangeKey key) {
  const Change& change = reader_.change();
  const Layout& layout = *output.layout;
  if (change.operation == Operation::Truncate && tables_.lineage().has_any(layout.prepared_as))
    lineage_to_write().truncated(layout.prepared_as, key.first);
  if (change.operation == Operation::Load && key.second == 1)
    lineage_to_write().first_loaded(layout.prepared_as, key.first);
  if (!layout.lossy_rule.empty()) note_flaw(Flaw::Partial, layout.lossy_rule);
  if (output.row.lacks_values()) note_flaw(Flaw::Partial, "the log lacked a value");
  const auto is_null = [&](size_t place) {
    return !change.new_row.empty() && !change.new_row[place].has_value();
  };
  if (std::ranges::none_of(output.nullable_key, is_null)) return;
  output.nullable_key.clear();
  work_.ready();
  tables_.note_null_key(registry_.with_current_rules(output.defined), now(true));
}

void StageOutput::send_alone(Output& output, ChangeKey key, std::span<const Cell> row) {
  Outbox& outbox = work_.outbox();
  outbox.flush();
  try {
    outbox.add(output.lane, key, row);
    outbox.flush();
  } catch (const RefusedRows& refused) {
    throw Halt({.change = key,
                .table = reader_.table().name,
                .detail = refused.cause(),
                .stage_row = row_json(*output.layout, row)},
               reader_.table().id, reader_.commit_scn());
  }
}

void StageOutput::throw_out_of_order(const Output& output) const {
  throw Error(
      Fault::StageTable,
      fmt::format("the stage table {} already has rows up to commit SCN {}, and the next change has {}",
                  work_.dialect().sql_name(output.layout->name), output.floor,
                  reader_.transaction().commit_scn),
      "if they are another pipeline's, move them to another table; if adit_position was lost or set back, "
      "restore its applied_scn");
}

}  // namespace adit

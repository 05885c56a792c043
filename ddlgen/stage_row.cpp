#include "ddlgen/stage_row.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"

namespace adit {
namespace {

void add_to_list(std::string& list, const std::string& name) {
  if (!list.empty() && !name.empty()) list += ',';
  list += name;
}

bool not_sent(std::span<const Cell> row, size_t index) {
  return !row.empty() && row[index].form == Form::NotSent;
}

}  // namespace

bool keeps(const StageRules& rules, Operation operation) {
  switch (operation) {
    case Operation::Insert: return rules.inserts;
    case Operation::Update: return rules.updates != UpdateImages::None;
    case Operation::Delete: return rules.deletes;
    case Operation::Truncate: return rules.truncations;
    case Operation::Load: break;
  }
  return true;
}

StageRow::StageRow(const Table& table, const Layout& layout)
    : rules_(table.rules), one_image_(layout.one_image) {
  std::unordered_map<uint32_t, size_t> places;
  for (const Column& column : table.columns) {
    places[column.id] = names_.size();
    const bool plain = column.name.find_first_of(",\"") == std::string::npos;
    names_.push_back(column.excluded ? "" : plain ? column.name : enquote(column.name, '"'));
  }
  for (const StageColumn& column : layout.columns) {
    if (!column.live) continue;
    if (column.role == StageColumn::Role::Metadata) {
      const auto* metadata =
          std::ranges::find(metadata_columns, column.source_name, &MetadataColumn::keyword);
      metadata_routes_.emplace_back(cells_.size(), metadata->metadata);
      forms_[static_cast<size_t>(metadata->metadata)] = metadata_form(*metadata, table);
    } else {
      (column.role == StageColumn::Role::Old ? old_routes_ : new_routes_)
          .push_back({cells_.size(), places.at(column.source_id)});
    }
    cells_.emplace_back();
  }
}

std::span<const Cell> StageRow::build(const Transaction& transaction, const Change& change,
                                      int64_t sequence) {
  if (!keeps(rules_, change.operation)) return {};
  const bool update = change.operation == Operation::Update;
  old_row_ = update && rules_.updates == UpdateImages::New ? std::span<const Cell>() : change.old_row;
  new_row_ = update && rules_.updates == UpdateImages::Old ? std::span<const Cell>() : change.new_row;
  lacks_values_ = false;
  fill(old_routes_, old_row_);
  fill(new_routes_, one_image_ && new_row_.empty() ? old_row_ : new_row_);
  for (const auto& [stage, metadata] : metadata_routes_)
    cells_[stage] = describe(metadata, transaction, change, sequence);
  return cells_;
}

void StageRow::fill(const std::vector<Route>& routes, std::span<const Cell> row) {
  for (const Route& route : routes) {
    const bool lacks = not_sent(row, route.source);
    lacks_values_ = lacks_values_ || lacks;
    cells_[route.stage] = row.empty() || lacks ? Cell{} : row[route.source];
  }
}

Cell StageRow::describe(Metadata metadata, const Transaction& transaction, const Change& change,
                        int64_t sequence) {
  Scalar& scalar = scalars_[static_cast<size_t>(metadata)];
  switch (metadata) {
    case Metadata::Operation:
      operation_ = static_cast<char>(change.operation);
      return {Form::Text, {&operation_, 1}};
    case Metadata::Scn: return scalar.set(Form::Int64, change.scn);
    case Metadata::CommitScn: return scalar.set(Form::Int64, transaction.commit_scn);
    case Metadata::ChangeSeq: return scalar.set(Form::Int64, sequence);
    case Metadata::TransactionId: return transaction.id.empty() ? Cell{} : Cell{Form::Text, transaction.id};
    case Metadata::ChangeTime: return scalar.set(Form::TimestampTz, change.time);
    case Metadata::CommitTime: return scalar.set(Form::TimestampTz, transaction.commit_time);
    case Metadata::Changed: return changed_columns(change);
    case Metadata::Missing: return missing_columns();
    case Metadata::Origin: return transaction.origin.empty() ? Cell{} : Cell{Form::Text, transaction.origin};
    default: break;
  }
  if (transaction.author.empty() || transaction.author[audit_place(metadata)].empty()) return {};
  return {forms_[static_cast<size_t>(metadata)], transaction.author[audit_place(metadata)]};
}

Cell StageRow::changed_columns(const Change& change) {
  if (change.operation != Operation::Update) return {};
  changed_.clear();
  for (size_t index = 0; index < names_.size(); ++index) {
    const bool known = !not_sent(change.old_row, index) && !not_sent(change.new_row, index);
    if (known && change.old_row[index] != change.new_row[index]) add_to_list(changed_, names_[index]);
  }
  return {Form::Text, changed_};
}

Cell StageRow::missing_columns() {
  if (!lacks_values_) return {};
  missing_.clear();
  for (size_t index = 0; index < names_.size(); ++index) {
    if (not_sent(old_row_, index) || not_sent(new_row_, index)) add_to_list(missing_, names_[index]);
  }
  return {Form::Text, missing_};
}

}  // namespace adit

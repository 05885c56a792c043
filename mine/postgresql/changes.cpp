#include "mine/postgresql/changes.hpp"

#include <algorithm>

#include "mine/postgresql/audit_triggers.hpp"
#include "mine/postgresql/local.hpp"

namespace adit::postgresql {

using pgoutput::Field;

Changes::Changes(Capture& capture, Catalog& catalog, Types& types, bool& needs_text)
    : capture_(capture),
      catalog_(catalog),
      types_(types),
      follower_(capture, catalog, types),
      needs_text_(needs_text),
      prefix_(object_name(capture.registry().pipeline)),
      audit_prefix_(audit_name(capture.registry().pipeline)),
      authors_(catalog) {
  for (const CapturedTable& entry : capture.registry().tables) types.remember(capture.latest_shape(entry));
}

std::string Changes::detail_of(const pgoutput::Begin& begin) {
  std::string detail;
  put(detail, begin.commit_lsn);
  put(detail, static_cast<uint32_t>(begin.commit_time));  // Enough to tell two histories apart.
  return detail;
}

bool Changes::is_content(const pgoutput::Message& message) {
  const auto is_captured = [&](uint32_t leaf) { return follower_.table_of(leaf) != nullptr; };
  if (const auto* row = std::get_if<pgoutput::Row>(&message)) return is_captured(row->relation);
  if (const auto* truncate = std::get_if<pgoutput::Truncate>(&message))
    return std::ranges::any_of(truncate->relations, is_captured);
  const auto* note = std::get_if<pgoutput::Note>(&message);
  return note != nullptr && note->transactional;
}

void Changes::take(pgoutput::Message& message, int64_t lsn) {
  if (auto* relation = std::get_if<pgoutput::Relation>(&message)) {
    const uint32_t oid = relation->oid;
    bindings_[oid] = {std::move(*relation)};
    return;
  }
  const auto* note = std::get_if<pgoutput::Note>(&message);
  if (std::holds_alternative<pgoutput::Ignored>(message) ||
      (note != nullptr &&
       (!note->transactional || (note->prefix != prefix_ && note->prefix != audit_prefix_))))
    return;
  const auto* begin = std::get_if<pgoutput::Begin>(&message);
  if ((begin != nullptr) == capture_.in_transaction())
    throw_malformed("the server sent a message out of order");

  if (const auto* row = std::get_if<pgoutput::Row>(&message)) {
    take_row(*row, lsn);
  } else if (begin != nullptr) {
    begin_ = *begin;
    is_local_ = false;
    catalog_.set_streamed(begin_.xid);
    authors_.begin_transaction();
    capture_.reach(begin_.commit_lsn);
    capture_.begin({begin_.commit_lsn, begin_.commit_time, std::to_string(begin_.xid)});
  } else if (const auto* commit = std::get_if<pgoutput::Commit>(&message)) {
    capture_.commit(commit->end_lsn, detail_of(begin_));
  } else if (const auto* origin = std::get_if<pgoutput::Origin>(&message)) {
    capture_.set_origin(origin->name, origin->lsn);
  } else if (const auto* truncate = std::get_if<pgoutput::Truncate>(&message)) {
    for (const uint32_t leaf : truncate->relations) bound(leaf);
    for (const Table* table : follower_.truncate(truncate->relations)) {
      if (is_local_) break;
      capture_.add(*table,
                   {table->id, Operation::Truncate, lsn, attribute(*table, table->rules.has_audit_column())});
    }
  } else if (note->prefix == audit_prefix_) {
    authors_.take(note->content);
    authorship_ = nullptr;
  } else if (note->content == local_mark(capture_.registry())) {
    is_local_ = true;
  } else if (const auto announcement = parse_announcement(note->content, capture_.registry().token, types_)) {
    follower_.follow(*announcement, begin_.commit_lsn);
  }
}

Changes::Binding& Changes::bound(uint32_t relation) {
  const auto found = bindings_.find(relation);
  if (found == bindings_.end())
    throw_malformed("the server sent a change of a relation that it has not described");
  Binding& binding = found->second;
  if (binding.generation != capture_.generation() ||
      (binding.table == nullptr && binding.checked_in != begin_.commit_lsn)) {
    bind(binding);
  }
  return binding;
}

void Changes::bind(Binding& binding) {
  const pgoutput::Relation& relation = binding.relation;
  // A PREPARE may have published it a moment ago, and not have saved the registry yet.
  if (follower_.table_of(relation.oid) == nullptr) capture_.refresh(true);
  const bool newly_described = binding.table == nullptr;
  binding.table = follower_.table_of(relation.oid);
  binding.checked_in = begin_.commit_lsn;
  binding.routes.clear();
  if (binding.table != nullptr) {
    // Renaming a schema does not make the server describe its tables again.
    if (!newly_described) binding.relation.name = binding.table->name;
    follower_.follow(relation, *binding.table);
    std::unordered_map<std::string_view, size_t> fields;
    for (const pgoutput::Relation::Column& column : relation.columns)
      fields.emplace(column.name, fields.size());
    for (const Column& column : binding.table->columns) {
      binding.routes.push_back({fields.at(column.name), column.type.kind, form_of(column.type.kind),
                                binding.table->screening.needs(column)});
    }
    binding.audited = binding.table->rules.has_audit_column();
  }
  binding.generation = capture_.generation();
}

void Changes::take_row(const pgoutput::Row& row, int64_t lsn) {
  Binding& binding = bound(row.relation);
  if (binding.table == nullptr || is_local_) return;
  const size_t width = binding.routes.size();
  const size_t old_width = has_old_row(row.operation) ? width : 0;
  const size_t new_width = has_new_row(row.operation) ? width : 0;
  if (row.new_fields.size() != new_width ||
      (row.old != pgoutput::Row::Old::None && row.old_fields.size() != width)) {
    throw_malformed("the server sent a row that does not match its relation");
  }
  cells_.resize(old_width + new_width);
  if (scratch_.size() < cells_.size()) scratch_.resize(cells_.size());

  bool lacks = false;
  for (size_t index = 0; index < old_width; ++index) {
    const Route& route = binding.routes[index];
    const bool sent =
        row.old == pgoutput::Row::Old::Whole ||
        (row.old == pgoutput::Row::Old::Key && binding.relation.columns[route.field].in_identity);
    if (sent) {
      set_cell(cells_[index], route, row.old_fields[route.field], scratch_[index]);
    } else {
      cells_[index] = {Form::NotSent};
    }
    lacks = lacks || cells_[index].form == Form::NotSent;
  }
  for (size_t index = 0; index < new_width; ++index) {
    const Route& route = binding.routes[index];
    const Field& field = row.new_fields[route.field];
    // A large value that an update left alone is sent with the old row only.
    Cell& made = cells_[old_width + index];
    if (field.state == Field::State::Unchanged && old_width > 0) {
      made = cells_[index];
    } else {
      set_cell(made, route, field, scratch_[old_width + index]);
    }
    lacks = lacks || made.form == Form::NotSent;
  }
  if (lacks && !binding.table->values_can_lack) admit_missing_values(binding);
  capture_.add(*binding.table,
               {binding.table->id, row.operation, lsn, attribute(*binding.table, binding.audited),
                std::span(cells_).first(old_width), std::span(cells_).last(new_width)});
}

int64_t Changes::attribute(const Table& table, bool audited) {
  if (!authors_.any()) return begin_.commit_time;
  const Authorship& authorship = audited ? authors_.of(table.object) : authors_.unknown();
  if (std::exchange(authorship_, &authorship) != &authorship) capture_.set_author(authorship.author);
  return authorship.time.value_or(begin_.commit_time);
}

void Changes::admit_missing_values(Binding& binding) {
  Table table = *binding.table;
  table.values_can_lack = true;
  capture_.reshape(table);
  capture_.note(
      table.id,
      "the log lacks old values, because the replica identity was not FULL; MISSING_COLUMNS names them",
      true);
}

inline void Changes::set_cell(Cell& cell, const Route& route, const Field& field, std::string& scratch) {
  if (!route.needed || field.state == Field::State::Null) {
    cell = {};
  } else if (field.state == Field::State::Unchanged) {
    cell = {Form::NotSent};
  } else if (field.state == Field::State::Binary) {
    if (route.kind == Kind::Native) reopen_for_text();
    cell = binary_cell(route.kind, route.form, field.bytes);
  } else if (route.form == Form::Text) {
    cell = {Form::Text, field.bytes};
  } else {
    scratch.clear();
    append_parsed(scratch, route.form, field.bytes);
    cell = {route.form, scratch};
  }
}

void Changes::reopen_for_text() {
  needs_text_ = true;
  throw Error(Fault::Busy, "a column has a type that must be read as text, so the log is opened again",
              "start mine again");
}

}  // namespace adit::postgresql

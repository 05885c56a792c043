#include "mine/postgresql/schema_follower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/log.hpp"

namespace adit::postgresql {
namespace {

template <typename Key, typename Member>
const Column* find_column(const Table& table, const Key& key, Member member) {
  const auto found = std::ranges::find(table.columns, key, member);
  return found == table.columns.end() ? nullptr : &*found;
}

bool contains(const std::vector<uint64_t>& oids, uint64_t oid) {
  return std::ranges::find(oids, oid) != oids.end();
}

/// Whether ALTER COLUMN TYPE without USING leaves every value as it reads.
bool keeps_values(const Type& before, const Type& after) {
  const auto is_integer = [](Kind kind) { return kind >= Kind::Int16 && kind <= Kind::Int64; };
  const auto is_padded = [](const Type& type) {
    return type.native.starts_with("character(") || type.native == "bpchar";
  };
  if (before == after) return true;
  if (is_integer(before.kind))
    return is_integer(after.kind) || (after.kind == Kind::Decimal && after.scale == 0);
  if (before.kind == Kind::Decimal)
    return after.kind == Kind::Decimal &&
           (after.length == 0 || (before.length != 0 && before.scale == after.scale));
  return before.kind == Kind::Text && after.kind == Kind::Text && !is_padded(before) && !is_padded(after) &&
         (after.length == 0 || (before.length != 0 && after.length >= before.length));
}

bool look_alike(const std::vector<Column>& some, const std::vector<Column>& others) {
  return std::ranges::equal(some, others, [](const Column& a, const Column& b) {
    return a.name == b.name && a.type == b.type && a.source_type == b.source_type;
  });
}

/// `known` with the columns that were there all along, but generated and so not sent.
Table with_revealed_columns(Table known, const std::vector<Column>& seen, const Table& present) {
  for (const Column& column : present.columns) {
    if (column.id <= known.last_column && find_column(known, column.id, &Column::id) == nullptr &&
        find_column(known, column.name, &Column::name) == nullptr &&
        std::ranges::count(seen, column.name, &Column::name) > 0) {
      known.columns.push_back(column);
    }
  }
  std::ranges::sort(known.columns, {}, &Column::id);
  return known;
}

}  // namespace

std::vector<Column> identify_columns(const Table& known, std::vector<Column> seen, const Table& present) {
  const auto survives = [&](const Column& column) {
    return find_column(present, column.id, &Column::id) != nullptr;
  };
  auto survivors = static_cast<size_t>(std::ranges::count_if(known.columns, survives));
  size_t next = 0;
  // Whether the next survivor stands later under a name of its own, so that this place is not its.
  const auto precedes_survivor = [&](const Column& old) {
    const auto survivor = std::ranges::find_if(
        known.columns, [&](const Column& column) { return column.id > old.id && survives(column); });
    if (survivor == known.columns.end() || find_column(known, seen[next].name, &Column::name) != nullptr)
      return false;
    const std::string& name_now = find_column(present, survivor->id, &Column::id)->name;
    const auto is_survivor = [&](const Column& column) {
      return column.name == survivor->name || column.name == name_now;
    };
    return !is_survivor(seen[next]) &&
           std::any_of(seen.begin() + static_cast<ptrdiff_t>(next), seen.end(), is_survivor);
  };
  for (const Column& old : known.columns) {
    if (next == seen.size()) break;
    const bool certain = survives(old);
    // A name that is known neither then nor now may have been an excluded column's for a while.
    const bool may_be_hidden = old.excluded &&
                               find_column(known, seen[next].name, &Column::name) == nullptr &&
                               find_column(present, seen[next].name, &Column::name) == nullptr;
    if (!certain && ((seen[next].name != old.name && !may_be_hidden && !precedes_survivor(old)) ||
                     seen.size() - next <= survivors))
      continue;
    survivors -= certain ? 1 : 0;
    seen[next].id = old.id;
    seen[next].key = old.key;
    seen[next++].backfill = old.backfill;
  }
  for (uint32_t last = known.last_column; next < seen.size(); ++next) {
    const Column* today = find_column(present, seen[next].name, &Column::name);
    const bool is_it = today != nullptr && today->id > last;
    last = seen[next].id = is_it ? today->id : last + 1;
    if (is_it) seen[next].backfill = today->backfill;
  }
  return seen;
}

const Table* SchemaFollower::table_of(uint64_t leaf) {
  if (std::exchange(owners_generation_, capture_.generation()) != capture_.generation()) {
    owners_.clear();
    for (const auto& [id, table] : capture_.tables()) {
      for (const uint64_t part : table.parts) owners_[part] = id;
    }
  }
  const auto found = owners_.find(leaf);
  return found == owners_.end() ? nullptr : capture_.table(found->second);
}

const Table* SchemaFollower::table_with_object(uint64_t object) const {
  for (const auto& entry : capture_.tables()) {
    if (entry.second.object == object) return &entry.second;
  }
  return nullptr;
}

void SchemaFollower::follow(const Announcement& announcement, int64_t commit_lsn) {
  capture_.refresh(true);
  if (announcement.shape) follow_shape(announcement, commit_lsn);
  follow_drops(announcement.dropped, commit_lsn);
  if (const Table* marked = announcement.marked == 0 ? nullptr : table_with_object(announcement.marked))
    capture_.note(marked->id, announcement.unseen, true);
  const Table* rewritten = table_of(announcement.rewritten);
  if (rewritten == nullptr || last_rewrite_ == std::pair(rewritten->id, commit_lsn)) return;
  last_rewrite_ = {rewritten->id, commit_lsn};
  capture_.note(rewritten->id,
                "rows rewritten with new values, by USING or a default that differs between rows", true);
}

void SchemaFollower::follow_shape(const Announcement& announcement, int64_t commit_lsn) {
  const Table& shape = announcement.shape->table;
  for (const uint64_t part : shape.parts) {
    const Table* attached = part == shape.object ? nullptr : table_of(part);
    if (attached == nullptr || attached->object != part) continue;
    capture_.let_go(attached->id, commit_lsn + 1, "table attached as a partition of " + shape.name.text());
  }
  const Table* current = table_with_object(shape.object);
  const std::string unsent =
      describe_unsent(*announcement.shape, current != nullptr ? current->last_column : 0);
  if (!unsent.empty()) log::warn(shape.name.text() + ": " + unsent);
  if (current == nullptr)
    return capture_.take_in(shape, commit_lsn + 1, !announcement.empty || announcement.has_older_parts);

  const TableId id = current->id;
  const auto lacks = [](const std::vector<uint64_t>& some, const std::vector<uint64_t>& others) {
    return std::ranges::any_of(others,
                               [&](uint64_t part) { return !std::ranges::binary_search(some, part); });
  };
  const bool gained = lacks(current->parts, shape.parts);
  const bool lost = lacks(shape.parts, current->parts);
  const bool lapsed = std::ranges::any_of(announcement.published,
                                          [&](uint64_t part) { return contains(current->parts, part); });
  // Relation messages cannot show this, so rows since then may have gone into the pair of the old column.
  const bool replaced = announcement.late && look_alike(current->columns, shape.columns) &&
                        !std::ranges::equal(current->columns, shape.columns, {}, &Column::id, &Column::id);
  reshape(*current, shape);
  if (replaced)
    capture_.note(id, "column replaced by one of the same name and type, found only by polling", true);
  if (!unsent.empty()) capture_.note(id, unsent, false);
  if (lapsed) capture_.note(id, "table put back into the publication, from which it had been removed", true);
  if (lost) capture_.note(id, "partition detached or dropped", true);
  if (gained && announcement.empty) capture_.note(id, "partition added", false);
  if (!gained || announcement.empty) return;
  if (!announcement.late) return capture_.note(id, "partition attached", true);
  capture_.note(id, "partition taken in with rows, so the table will be reloaded", false);
  capture_.change_registry([&](Registry& registry) { ++registry.at(id).load_requests; });
}

void SchemaFollower::follow_drops(const std::vector<uint64_t>& dropped, int64_t commit_lsn) {
  if (dropped.empty()) return;
  std::vector<TableId> gone;
  std::vector<Table> shrunk;
  for (const auto& [id, table] : capture_.tables()) {
    const auto is_dropped = [&](uint64_t part) { return contains(dropped, part); };
    if (is_dropped(table.object)) {
      gone.push_back(id);
    } else if (std::ranges::any_of(table.parts, is_dropped)) {
      std::erase_if(shrunk.emplace_back(table).parts, is_dropped);
    }
  }
  for (const TableId id : gone) capture_.let_go(id, commit_lsn + 1, "table dropped");
  for (const Table& table : shrunk) {
    capture_.reshape(table);
    capture_.note(table.id, "partition dropped", true);
  }
}

void SchemaFollower::follow(const pgoutput::Relation& relation, const Table& table) {
  Table shape = table;
  if (relation.oid == table.object) shape.name = relation.name;
  std::vector<Column> seen;
  for (const pgoutput::Relation::Column& column : relation.columns) {
    seen.push_back(types_.column(column.name, column.type, column.modifier));
  }
  // A partition may have its columns in an order of its own.
  const auto put_in_order = [&](const Table& present) {
    if (relation.oid == table.object) return;
    std::ranges::stable_sort(seen, {}, [&](const Column& column) {
      const Column* same = find_column(table, column.name, &Column::name);
      if (same == nullptr) same = find_column(present, column.name, &Column::name);
      return same != nullptr ? same->id : std::numeric_limits<uint32_t>::max();
    });
  };
  put_in_order(table);
  if (!look_alike(seen, table.columns)) {
    catalog_.await_streamed();
    const Table present = read_shape(catalog_, types_, table.object).value_or(Shape{}).table;
    put_in_order(present);
    shape.columns = identify_columns(with_revealed_columns(table, seen, present), seen, present);
    for (const Column& column : shape.columns) shape.last_column = std::max(shape.last_column, column.id);
  }
  reshape(table, shape);
}

void SchemaFollower::reshape(const Table& current, const Table& shape) {
  std::vector<std::string> unseen;
  for (const Column& column : shape.columns) {
    if (!current.screening.needs(column)) continue;
    const Column* old = find_column(current, column.id, &Column::id);
    if (old != nullptr && !keeps_values(old->type, column.type))
      unseen.push_back(fmt::format("values of column {} converted", column.name));
    if (old == nullptr && column.id <= current.last_column)
      unseen.push_back(fmt::format("column {} has values in older rows that were never sent", column.name));
  }
  const TableId id = current.id;
  capture_.reshape(with_shape(current, shape));
  for (const std::string& change : unseen) capture_.note(id, change, true);
}

std::vector<const Table*> SchemaFollower::truncate(const std::vector<uint32_t>& leaves) {
  std::map<TableId, size_t> emptied;
  for (const uint32_t leaf : leaves) {
    if (const Table* table = table_of(leaf)) ++emptied[table->id];
  }
  std::vector<const Table*> whole;
  for (const auto& [id, count] : emptied) {
    const Table& table = *capture_.table(id);
    if (count < table.parts.size()) {
      capture_.note(id, "partition truncated", true);
    } else {
      whole.push_back(&table);
    }
  }
  return whole;
}

}  // namespace adit::postgresql

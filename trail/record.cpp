#include "trail/record.hpp"

#include <fmt/core.h>

#include "base/appender.hpp"
#include "change/table_json.hpp"
#include "trail/block.hpp"

namespace adit::trail {
namespace {

/// In place of a form: the new row's cell equals the old row's.
constexpr uint8_t same_as_old = 0xff;

template <typename Body>
void put_record(std::string& out, Tag tag, const Body& put_body) {
  out += static_cast<char>(tag);
  put<uint32_t>(out, 0);
  const size_t start = out.size();
  put_body();
  if (out.size() > max_block_size) {
    throw Error(Fault::Limit, "one change, with its old and new row, is larger than 3 GB",
                "unprepare that table, or keep such values in a table that is not prepared");
  }
  store(out.data() + start - sizeof(uint32_t), static_cast<uint32_t>(out.size() - start));
}

/// Stores `base - value`, with small differences of either sign in few bytes.
void put_relative(Appender& out, int64_t value, int64_t base) {
  const uint64_t difference = static_cast<uint64_t>(base) - static_cast<uint64_t>(value);
  out.varint((difference << 1) ^ (0 - (difference >> 63)));
}

int64_t get_relative(Cursor& cursor, int64_t base) {
  const uint64_t folded = cursor.varint();
  return static_cast<int64_t>(static_cast<uint64_t>(base) - ((folded >> 1) ^ (0 - (folded & 1))));
}

inline void put_cell(Appender& out, const Cell& cell) {
  out.put(static_cast<char>(cell.form));
  if (size_of(cell.form) == variable_size) out.varint(cell.bytes.size());
  out.bytes(cell.bytes);
}

void put_change_body(std::string& out, const Change& change, const Transaction& transaction) {
  constexpr size_t form_and_size = 11;
  constexpr size_t before_cells = 36;
  size_t most = before_cells;
  for (const std::span<const Cell> row : {change.old_row, change.new_row}) {
    for (const Cell& cell : row) most += form_and_size + cell.bytes.size();
  }
  Appender appender(out, most);
  appender.varint(static_cast<uint32_t>(change.table));
  appender.put(static_cast<char>(change.operation));
  put_relative(appender, change.scn, transaction.commit_scn);
  put_relative(appender, change.time, transaction.commit_time);
  appender.varint(std::max(change.old_row.size(), change.new_row.size()));
  for (const Cell& cell : change.old_row) put_cell(appender, cell);
  for (size_t index = 0; index < change.new_row.size(); ++index) {
    if (!change.old_row.empty() && change.new_row[index] == change.old_row[index]) {
      appender.put(same_as_old);
    } else {
      put_cell(appender, change.new_row[index]);
    }
  }
}

inline Cell get_cell(Cursor& cursor, uint8_t code) {
  if (code >= form_count) throw_malformed("a value has an unknown form");
  const auto form = static_cast<Form>(code);
  return {form, size_of(form) == variable_size ? cursor.sized() : cursor.take(size_of(form))};
}

void put_transaction(std::string& out, const Transaction& transaction) {
  put(out, transaction.commit_scn);
  put(out, transaction.commit_time);
  put_sized(out, transaction.id);
  put_sized(out, transaction.origin);
}

Transaction get_transaction(Cursor& cursor) {
  return {cursor.get<int64_t>(), cursor.get<int64_t>(), std::string(cursor.sized()),
          std::string(cursor.sized())};
}

}  // namespace

Record get_record(Cursor& block) {
  const auto tag = static_cast<Tag>(block.get<char>());
  switch (tag) {
    case Tag::Definition:
    case Tag::Begin:
    case Tag::Change:
    case Tag::Event:
    case Tag::Author:
    case Tag::Commit:
    case Tag::Load:
    case Tag::EndOfLoad:
    case Tag::Cancel:
    case Tag::Checkpoint: return {tag, block.take(block.get<uint32_t>())};
  }
  throw_malformed(fmt::format("a record has the unknown tag {}", static_cast<int>(tag)));
}

void put_definition(std::string& out, const Table& table) {
  put_record(out, Tag::Definition, [&] { out += encode_table(table); });
}

Table get_definition(std::string_view body) {
  return decode_table(body);
}

void put_begin(std::string& out, const Transaction& transaction) {
  put_record(out, Tag::Begin, [&] {
    put_transaction(out, transaction);
    if (transaction.origin_scn != 0) put(out, transaction.origin_scn);
  });
}

Transaction get_begin(std::string_view body) {
  Cursor cursor(body);
  Transaction transaction = get_transaction(cursor);
  if (!cursor.done()) transaction.origin_scn = cursor.get<int64_t>();
  return transaction;
}

void put_change(std::string& out, const Change& change, const Transaction& transaction) {
  put_record(out, Tag::Change, [&] { put_change_body(out, change, transaction); });
}

Change get_change(std::string_view body, const Transaction& transaction, std::vector<Cell>& cells) {
  Cursor cursor(body);
  Change change;
  change.table = static_cast<TableId>(cursor.varint());
  change.operation = static_cast<Operation>(cursor.get<char>());
  change.scn = get_relative(cursor, transaction.commit_scn);
  change.time = get_relative(cursor, transaction.commit_time);
  const uint64_t width = cursor.varint();
  const size_t old_width = has_old_row(change.operation) ? width : 0;
  const size_t new_width = has_new_row(change.operation) ? width : 0;
  const bool known = has_old_row(change.operation) || has_new_row(change.operation) ||
                     change.operation == Operation::Truncate;
  if (!known || width > body.size()) throw_malformed("a change has an unknown operation or too many values");

  cells.resize(old_width + new_width);
  for (size_t index = 0; index < cells.size(); ++index) {
    const auto code = cursor.get<uint8_t>();
    const bool repeats = code == same_as_old && old_width > 0 && index >= old_width;
    cells[index] = repeats ? cells[index - old_width] : get_cell(cursor, code);
  }
  if (!cursor.done()) throw_malformed("a change is longer than its values");
  change.old_row = std::span(cells).first(old_width);
  change.new_row = std::span(cells).last(new_width);
  return change;
}

void put_author(std::string& out, const Author& author) {
  put_record(out, Tag::Author, [&] {
    for (const std::string& value : author) put_sized(out, value);
  });
}

Author get_author(std::string_view body) {
  Author author;
  if (body.empty()) return author;
  Cursor cursor(body);
  for (const MetadataColumn& column : metadata_columns) {
    if (!is_audit(column.metadata)) continue;
    const std::string& value = author.emplace_back(cursor.sized());
    const int size = size_of(column.form);
    if (!value.empty() && size != variable_size && std::ssize(value) != size)
      throw_malformed("an audit value has the wrong size");
  }
  return author;
}

void put_event(std::string& out, const TableEvent& event) {
  put_record(out, Tag::Event, [&] {
    put_varint(out, static_cast<uint32_t>(event.table));
    put<uint8_t>(out, event.needs_reload ? 1 : 0);
    put_sized(out, event.description);
  });
}

TableEvent get_event(std::string_view body) {
  Cursor cursor(body);
  return {static_cast<TableId>(cursor.varint()), cursor.get<uint8_t>() != 0, std::string(cursor.sized())};
}

void put_load(std::string& out, const Load& load) {
  put_record(out, Tag::Load, [&] {
    put_transaction(out, load.transaction);
    put_varint(out, static_cast<uint32_t>(load.table));
    put_varint(out, load.stream);
    put<uint8_t>(out, load.truncates ? 1 : 0);
  });
}

Load get_load(std::string_view body) {
  Cursor cursor(body);
  return {get_transaction(cursor), static_cast<TableId>(cursor.varint()),
          static_cast<uint32_t>(cursor.varint()), cursor.get<uint8_t>() != 0};
}

void put_mark(std::string& out, Tag tag) {
  put_record(out, tag, [] {});
}

void put_position(std::string& out, Tag tag, const SourcePosition& position) {
  put_record(out, tag, [&] {
    put_varint(out, position.epoch);
    put(out, position.log);
    put_sized(out, position.detail);
  });
}

SourcePosition get_position(std::string_view body) {
  Cursor cursor(body);
  return {static_cast<uint32_t>(cursor.varint()), cursor.get<int64_t>(), std::string(cursor.sized())};
}

}  // namespace adit::trail

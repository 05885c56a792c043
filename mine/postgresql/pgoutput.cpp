#include "mine/postgresql/pgoutput.hpp"

#include <fmt/core.h>

namespace adit::pgoutput {
namespace {

void require(bool sound) {
  if (!sound) throw_malformed("a message from the server is malformed");
}

std::span<const Field> decode_fields(Cursor& cursor, std::vector<Field>& fields) {
  fields.resize(cursor.get<uint16_t>());
  for (Field& field : fields) {
    field = {static_cast<Field::State>(cursor.get<char>()), {}};
    if (field.state == Field::State::Text || field.state == Field::State::Binary) {
      field.bytes = cursor.take(cursor.get<uint32_t>());
    } else {
      require(field.state == Field::State::Null || field.state == Field::State::Unchanged);
    }
  }
  return fields;
}

Relation decode_relation(Cursor& cursor) {
  Relation relation{cursor.get<uint32_t>(),
                    {std::string(cursor.terminated()), std::string(cursor.terminated())}};
  cursor.take(1);  // The replica identity, which each row shows again.
  for (auto count = cursor.get<uint16_t>(); count > 0; --count) {
    const bool in_identity = (cursor.get<uint8_t>() & 1) != 0;
    relation.columns.push_back(
        {std::string(cursor.terminated()), cursor.get<uint32_t>(), cursor.get<int32_t>(), in_identity});
  }
  return relation;
}

Truncate decode_truncate(Cursor& cursor) {
  Truncate truncate;
  auto count = cursor.get<uint32_t>();
  cursor.take(1);  // CASCADE and RESTART IDENTITY.
  for (; count > 0; --count) truncate.relations.push_back(cursor.get<uint32_t>());
  return truncate;
}

Note decode_note(Cursor& cursor) {
  const bool transactional = (cursor.get<uint8_t>() & 1) != 0;
  cursor.take(8);  // Its position.
  return {transactional, cursor.terminated(), cursor.take(cursor.get<uint32_t>())};
}

}  // namespace

Message Decoder::decode(std::string_view bytes) {
  Cursor cursor(bytes);
  Message message = decode_body(cursor);
  require(cursor.done());
  return message;
}

Message Decoder::decode_body(Cursor& cursor) {
  switch (const auto tag = cursor.get<char>()) {
    case 'B': return Begin{cursor.get<int64_t>(), cursor.get<int64_t>(), cursor.get<uint32_t>()};
    case 'C':
      cursor.take(9);  // Flags, and the position that Begin gave.
      return Commit{cursor.get<int64_t>(), cursor.get<int64_t>()};
    case 'O': return Origin{cursor.get<int64_t>(), cursor.terminated()};
    case 'R': return decode_relation(cursor);
    case 'I': return decode_row(Operation::Insert, cursor);
    case 'U': return decode_row(Operation::Update, cursor);
    case 'D': return decode_row(Operation::Delete, cursor);
    case 'T': return decode_truncate(cursor);
    case 'M': return decode_note(cursor);
    case 'Y':
      cursor.take(4);
      cursor.terminated();
      cursor.terminated();
      return Ignored{};
    default:
      throw_malformed(
          fmt::format("the server sent a message with the unknown tag {}", static_cast<int>(tag)));
  }
}

Row Decoder::decode_row(Operation operation, Cursor& cursor) {
  Row row{operation, cursor.get<uint32_t>(), static_cast<Row::Old>(cursor.get<char>())};
  if (row.old == Row::Old::None) {
    require(operation != Operation::Delete);
  } else {
    require(operation != Operation::Insert && (row.old == Row::Old::Key || row.old == Row::Old::Whole));
    row.old_fields = decode_fields(cursor, old_fields_);
    if (operation == Operation::Update) require(cursor.get<char>() == 'N');
  }
  if (operation != Operation::Delete) row.new_fields = decode_fields(cursor, new_fields_);
  return row;
}

}  // namespace adit::pgoutput

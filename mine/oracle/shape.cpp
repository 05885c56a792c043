#include "mine/oracle/shape.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit::oracle {
namespace {

/// Bits of COL$.PROPERTY.
constexpr uint64_t hidden_column = 0x20;
constexpr uint64_t unused_column = 0x8000;
constexpr uint64_t encrypted_column = 0x4000000;
constexpr uint64_t added_with_default = 0x40000000;

/// Oracle's numbers for its data types.
enum TypeCode {
  Varchar = 1,
  Number = 2,
  Long = 8,
  Date = 12,
  Raw = 23,
  LongRaw = 24,
  OpaqueType = 58,
  Char = 96,
  BinaryFloat = 100,
  BinaryDouble = 101,
  Clob = 112,
  Blob = 113,
  JsonDocument = 119,
  ObjectType = 121,
  NestedTable = 122,
  Varray = 123,
  Timestamp = 180,
  ZonedTimestamp = 181,
  MonthInterval = 182,
  SecondInterval = 183,
  LocalTimestamp = 231,
  Boolean = 252,
};

struct Mapping {
  Type type;
  Encoding encoding = Encoding::Opaque;
  int parameter = 0;
  /// Ends the sentence "column c …", if the stage table will not have its plain value.
  std::string doubt;
};

Mapping unsent(Type type, const std::string& reason, Encoding encoding = Encoding::Opaque) {
  return {std::move(type), encoding, 0, reason + ", so its values are not sent"};
}

Mapping map_number(const DictionaryColumn& column) {
  if (column.precision < 1 || column.scale < 0) return {{Kind::Decimal, 0, 0, "NUMBER"}, Encoding::Number};
  return {{Kind::Decimal, std::max(column.precision, column.scale), column.scale,
           fmt::format("NUMBER({},{})", column.precision, column.scale)},
          Encoding::Number,
          column.scale};
}

Mapping map_text(const DictionaryColumn& column) {
  if (column.length > 4000) return unsent({Kind::Text}, "is of more than 4,000 bytes, and stored as a LOB");
  if (!is_known_character_set(column.character_set)) {
    return {{Kind::Bytes},
            Encoding::Raw,
            0,
            fmt::format("has the character set {}, which Adit does not know, so it is staged as bytes",
                        column.character_set)};
  }
  // Its length is in bytes, and so bounds its characters.
  const int length = std::max(column.length, 1);
  return {{Kind::Text, length, 0,
           column.national ? fmt::format("NVARCHAR2({})", std::min(length, 2000))
                           : fmt::format("VARCHAR2({} CHAR)", length)},
          Encoding::Text,
          column.character_set};
}

Mapping map_timestamp(const DictionaryColumn& column, const Dictionary& dictionary) {
  const bool fits = column.scale >= 0 && column.scale <= 6;
  if (column.type == Timestamp) {
    return fits ? Mapping{{Kind::Timestamp, 0, 0, fmt::format("TIMESTAMP({})", column.scale)},
                          Encoding::Timestamp}
                : Mapping{{Kind::Text}, Encoding::TimestampText};
  }
  if (!dictionary.database_zone)
    return unsent({Kind::Text}, "is stored in the database's time zone, which is not a fixed offset");
  return {{fits ? Kind::TimestampTz : Kind::Text},
          fits ? Encoding::LocalTimestamp : Encoding::LocalTimestampText,
          *dictionary.database_zone};
}

Mapping map_type(const DictionaryColumn& column, const Dictionary& dictionary) {
  switch (column.type) {
    case Varchar:
    case Char: return map_text(column);
    case Number: return map_number(column);
    case Date: return {{Kind::Timestamp, 0, 0, "DATE"}, Encoding::Timestamp};
    case Timestamp:
    case LocalTimestamp: return map_timestamp(column, dictionary);
    case ZonedTimestamp: return {{Kind::Text}, Encoding::ZonedTimestampText};
    case MonthInterval: return {{Kind::Text}, Encoding::MonthInterval};
    case SecondInterval: return {{Kind::Text}, Encoding::SecondInterval};
    case BinaryFloat: return {{Kind::Float32}, Encoding::Float};
    case BinaryDouble: return {{Kind::Float64}, Encoding::Double};
    case Boolean: return {{Kind::Boolean}, Encoding::Boolean};
    case Raw:
      if (column.length > 2000)
        return unsent({Kind::Bytes}, "is of more than 2,000 bytes, and stored as a LOB");
      return {{Kind::Bytes, 0, 0, fmt::format("RAW({})", column.length)}, Encoding::Raw};
    case Clob:
    case JsonDocument: return unsent({Kind::Text}, "is a LOB");
    case Blob: return unsent({Kind::Bytes}, "is a LOB");
    case Long: return unsent({Kind::Text}, "is a LONG");
    case LongRaw: return unsent({Kind::Bytes}, "is a LONG RAW");
    default:
      return unsent({Kind::Text}, fmt::format("has Oracle's type {}, which Adit does not read", column.type),
                    Encoding::Elsewhere);
  }
}

Mapping map_column(const DictionaryColumn& column, const Dictionary& dictionary) {
  Mapping mapping = map_type(column, dictionary);
  if ((column.property & encrypted_column) == 0) return mapping;
  return unsent(std::move(mapping.type), "is encrypted", Encoding::Elsewhere);
}

/// Not those that Oracle keeps for itself, nor virtual ones. An object's value lies in hidden columns.
bool is_users_column(const DictionaryColumn& column) {
  if ((column.property & unused_column) != 0) return false;
  if ((column.property & hidden_column) != 0 && column.name.starts_with("SYS_")) return false;
  return column.segment != 0 || column.type == OpaqueType ||
         (column.type >= ObjectType && column.type <= Varray);
}

bool has_unstored_default(const DictionaryColumn& column) {
  return column.has_unstored_default || (column.property & added_with_default) != 0;
}

}  // namespace

Storage Storage::of(const Column& column) {
  const uint64_t bits = column.source_type;
  return {static_cast<uint16_t>(bits), static_cast<Encoding>(bits >> 16), (bits >> 24 & 1) != 0,
          (bits >> 25 & 1) != 0, static_cast<int32_t>(bits >> 32)};
}

uint64_t Storage::packed() const {
  return segment | static_cast<uint64_t>(encoding) << 16 | uint64_t{is_cluster_key} << 24 |
         uint64_t{has_unstored_default} << 25 | uint64_t{static_cast<uint32_t>(parameter)} << 32;
}

SourceTable listed(const DictionaryTable& table) {
  SourceTable found{table.name, table.object};
  if ((table.flags & 0x2) != 0) {
    found.obstacle = "is a temporary table";
  } else if ((table.flags & 0x80) != 0) {
    found.obstacle = "is in the recycle bin";
  } else if ((table.property & 0x80000000) != 0) {
    found.obstacle = "is an external table";
  } else if ((table.property & 0x2200) != 0 || (table.flags & 0x10) != 0) {
    found.obstacle = "stores a part of another table or of an index";
  } else if ((table.property & 0x40) != 0) {
    found.obstacle = "is an index-organised table, whose changes Adit cannot read";
    found.cure = "leave it out, or make it a heap table";
  } else if (std::ranges::none_of(table.columns, is_users_column)) {
    found.obstacle = "has no columns in the dictionary";
    found.cure = "export the dictionary again";
  }
  return found;
}

Table shape_of(const DictionaryTable& table, const Dictionary& dictionary) {
  Table shape{.engine = "oracle", .name = table.name, .values_can_lack = true};
  shape.object = table.object;
  shape.parts = table.partitions;
  TableNotes notes{dictionary.scn, dictionary.scn, table.segments};
  for (const DictionaryColumn& column : table.columns) {
    notes.width = std::max<uint32_t>(notes.width, column.segment);
    if (!is_users_column(column)) continue;
    Mapping mapping = map_column(column, dictionary);
    const Storage storage{static_cast<uint16_t>(column.segment), mapping.encoding,
                          column.segment <= table.cluster_columns, has_unstored_default(column),
                          mapping.parameter};
    shape.columns.push_back({.id = ++shape.last_column,
                             .name = column.name,
                             .type = std::move(mapping.type),
                             .key = column.key,
                             .source_type = storage.packed()});
  }
  shape.source_notes = notes.encode();
  return shape;
}

std::vector<std::string> doubts_about(const DictionaryTable& table, const Dictionary& dictionary) {
  std::vector<std::string> doubts;
  if (!table.logs_all_columns) {
    doubts.push_back(
        table.name.text() +
        " has no supplemental logging of all columns, so the columns that an update leaves alone "
        "may be not sent; ORACLE SQL LOGGING prints the cure");
  }
  if (!table.partitions.empty()) {
    doubts.push_back(table.name.text() +
                     " has partitions; if Oracle adds one by itself, as for an interval, its rows may go "
                     "unseen until MINE_DICTIONARY has it");
  }
  for (const DictionaryColumn& column : table.columns) {
    if (!is_users_column(column)) continue;
    std::string doubt = map_column(column, dictionary).doubt;
    if (doubt.empty() && has_unstored_default(column))
      doubt = "was added with a default that older rows do not store, so an old NULL counts as not sent";
    if (!doubt.empty())
      doubts.push_back(fmt::format("{}: column {} {}", table.name.text(), column.name, doubt));
  }
  return doubts;
}

std::string logging_statement(const TableName& table) {
  return fmt::format("ALTER TABLE {}.{} ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS", enquote(table.schema, '"'),
                     enquote(table.table, '"'));
}

void watch_from(Table& table, int64_t scn) {
  TableNotes notes = TableNotes::of(table);
  notes.watched_from = scn;
  if (scn < notes.dictionary_scn) notes.hold = Hold{.since = scn};
  table.source_notes = notes.encode();
}

Table succeeded_by(Table current, Table shape,
                   const std::vector<std::pair<std::string, std::string>>& renames) {
  std::map<std::string, const Column*> earlier;
  for (const Column& column : current.columns) earlier[column.name] = &column;
  for (const auto& [before, after] : renames) {
    const auto renamed = earlier.extract(before);
    if (!renamed.empty()) earlier[after] = renamed.mapped();
  }
  for (Column& column : shape.columns) {
    const auto known = earlier.find(column.name);
    column.id = known != earlier.end() ? known->second->id : ++current.last_column;
    if (known != earlier.end() && known->second->type.kind == Kind::Any && column.type.kind == Kind::Text)
      column.type = {Kind::Any, 0, 0, column.type.native};
  }
  current.name = std::move(shape.name);
  current.columns = std::move(shape.columns);
  current.parts = std::move(shape.parts);
  current.source_notes = std::move(shape.source_notes);
  return current;
}

}  // namespace adit::oracle

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "change/change.hpp"

/// Decodes the messages of pgoutput's protocol version 1. It knows no connection and no table.
namespace adit::pgoutput {

struct Begin {
  int64_t commit_lsn = 0;
  int64_t commit_time = 0;
  uint32_t xid = 0;
};

struct Commit {
  int64_t end_lsn = 0;
  int64_t commit_time = 0;
};

struct Origin {
  /// The commit's position on the origin.
  int64_t lsn = 0;
  std::string_view name;
};

/// Comes before a relation's first change, and again after its definition may have changed.
struct Relation {
  struct Column {
    std::string name;
    uint32_t type = 0;
    int32_t modifier = -1;
    bool in_identity = false;
  };

  uint32_t oid = 0;
  TableName name;
  std::vector<Column> columns;
};

struct Field {
  enum class State : char { Null = 'n', Unchanged = 'u', Text = 't', Binary = 'b' };

  State state = State::Null;
  std::string_view bytes;
};

struct Row {
  /// How much of the old row there is.
  enum class Old : char { None = 'N', Key = 'K', Whole = 'O' };

  Operation operation = Operation::Insert;
  uint32_t relation = 0;
  Old old = Old::None;
  std::span<const Field> old_fields;
  std::span<const Field> new_fields;
};

struct Truncate {
  std::vector<uint32_t> relations;
};

/// From pg_logical_emit_message.
struct Note {
  bool transactional = false;
  std::string_view prefix;
  std::string_view content;
};

/// A type's name, for which the catalogue is the better source.
struct Ignored {};

using Message = std::variant<Begin, Commit, Origin, Relation, Row, Truncate, Note, Ignored>;

class Decoder {
 public:
  /// The result views `bytes` and this decoder, until the next call. Throws on anything malformed.
  Message decode(std::string_view bytes);

 private:
  Message decode_body(Cursor& cursor);
  Row decode_row(Operation operation, Cursor& cursor);

  std::vector<Field> old_fields_;
  std::vector<Field> new_fields_;
};

}  // namespace adit::pgoutput

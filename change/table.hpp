#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "change/screening.hpp"
#include "change/stage_rules.hpp"
#include "change/value.hpp"

namespace adit {

/// What a column can hold, in terms that every source and target share.
enum class Kind : uint8_t {
  Boolean,
  Int16,
  Int32,
  Int64,
  Float32,
  Float64,
  Decimal,
  Date,
  Time,
  Timestamp,
  TimestampTz,
  Uuid,
  Text,
  Bytes,
  Json,    ///< JSON text, kept as written.
  Jsonb,   ///< JSON text that the source has normalised.
  Native,  ///< A type that only the source's engine understands, as that engine's text.
  Any,     ///< Values of several forms.
};

/// The form of a kind's values. A cell may also have a form that the kind holds exactly, such as an
/// integer in a decimal column; any form in a column of kind Any.
Form form_of(Kind kind);

struct Type {
  Kind kind = Kind::Text;
  /// The most characters of a text, or digits of a decimal; 0 if unbounded.
  int length = 0;
  /// The decimal places of a bounded decimal.
  int scale = 0;
  /// How a target of the source's own engine spells the type; empty if the kind says it all.
  std::string native;

  bool operator==(const Type&) const = default;
};

struct Column {
  /// Stays through renames and changes of type. No two columns of a table ever share one.
  uint32_t id = 0;
  std::string name;
  Type type;
  /// Whether it is part of the primary key.
  bool key = false;
  /// For a column added with a constant default: the value, as text, that older rows have in it.
  std::optional<std::string> backfill;
  /// The source's own id for the type, which may outlive the type itself; 0 for none.
  uint64_t source_type = 0;
  /// By the table's screening. Its cells are NULL in the trail, and no output has it.
  bool excluded = false;
  /// The form of `backfill`, where a kind has several; otherwise Null.
  Form backfill_form = Form::Null;

  bool operator==(const Column&) const = default;
};

struct TableName {
  std::string schema;
  std::string table;

  bool operator==(const TableName&) const = default;
  bool operator<(const TableName& other) const {
    return schema != other.schema ? schema < other.schema : table < other.table;
  }
  /// `schema.table`, for messages.
  std::string text() const { return schema + "." + table; }
};

/// Counts up within a pipeline. A table that is prepared again, or made again, gets a new one.
enum class TableId : uint32_t {};

/// How far a table's changes can be relied on.
struct CaptureState {
  enum class Phase : uint8_t {
    Live,
    /// Its first load has not begun. Changes are left out, since the load will show their outcome.
    AwaitingLoad,
    /// Its first load has begun, and no change has followed it yet.
    FirstLoad,
    /// Its shape changed under NODDL. Changes are left out until it is reloaded.
    Stopped,
  };

  Phase phase = Phase::Live;
  /// Rows may have changed unseen since it was last loaded.
  bool needs_reload = false;
  /// The last request for a load that has been met.
  uint32_t loaded = 0;
  /// The load stream that is being written, if any, and the request that it will meet.
  uint32_t load_stream = 0;
  uint32_t load_request = 0;
  /// Mine has read a change of it or begun a load, so that a new screening no longer covers all its rows.
  bool fed = false;

  bool operator==(const CaptureState&) const = default;
};

/// A source table's shape over one stretch of the log, with all that a reader needs to stage it.
struct Table {
  TableId id{};
  /// The source's engine, which gives meaning to Type::native.
  std::string engine;
  /// Whether the engine has schemas. If not, the schema in the names is a placeholder.
  bool has_schemas = true;
  /// Its name in the source now.
  TableName name;
  /// Its name when it was prepared, which its rules, stage table and CSV folder go by.
  TableName prepared_as;
  std::vector<Column> columns;
  /// Whether a cell may be "not sent".
  bool values_can_lack = false;
  StageRules rules;
  CaptureState state;

  /// Only its source interprets these: its id there (0 for none yet), the ids of its parts (such as
  /// partitions), and the highest id that a column of it has had.
  uint64_t object = 0;
  std::vector<uint64_t> parts;
  uint32_t last_column = 0;
  /// Unlike the rules, it holds only for the changes that are mined under this definition.
  Screening screening;
  /// Whatever else its source needs to know of it, which only that source interprets.
  std::string source_notes;

  bool operator==(const Table&) const = default;
  /// Null if it has none with that id.
  const Column* column(uint32_t column_id) const;
};

/// What happened between two shapes of one table, a sentence for each step; none if nothing did.
/// Excluded columns go unmentioned.
std::vector<std::string> describe_differences(const Table& before, const Table& after);

}  // namespace adit

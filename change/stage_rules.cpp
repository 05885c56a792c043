#include "change/stage_rules.hpp"

namespace adit {

using Presence = MetadataColumn::Presence;

const std::array<MetadataColumn, 9> metadata_columns = {{
    {Metadata::Operation, "OPCOL", "OPERATION", Form::Text, Presence::On},
    {Metadata::Scn, "SCN", "SCN", Form::Int64, Presence::On},
    {Metadata::CommitScn, "COMMIT_SCN", "COMMIT_SCN", Form::Int64, Presence::Always},
    {Metadata::ChangeSeq, "CHANGE_SEQ", "CHANGE_SEQ", Form::Int64, Presence::Always},
    {Metadata::TransactionId, "XIDCOL", "TRANSACTION_ID", Form::Text, Presence::On},
    {Metadata::ChangeTime, "TIMESTAMP_CHANGE", "DATE_CHANGE", Form::TimestampTz, Presence::On},
    {Metadata::CommitTime, "TIMESTAMP_COMMIT", "DATE_COMMIT", Form::TimestampTz, Presence::On},
    {Metadata::Changed, "CHANGED", "CHANGED_COLUMNS", Form::Text, Presence::Off},
    {Metadata::Missing, "MISSING", "MISSING_COLUMNS", Form::Text, Presence::WhereValuesCanLack},
}};

std::string StageRules::name_of(const MetadataColumn& column, bool values_can_lack) const {
  if (const auto named = metadata_names.find(std::string(column.keyword)); named != metadata_names.end()) {
    return named->second;
  }
  const bool off = column.presence == Presence::Off ||
                   (column.presence == Presence::WhereValuesCanLack && !values_can_lack);
  return off ? "" : std::string(column.default_name);
}

}  // namespace adit

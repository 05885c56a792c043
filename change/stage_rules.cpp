#include "change/stage_rules.hpp"

#include <algorithm>

namespace adit {

using Presence = MetadataColumn::Presence;

const std::array<MetadataColumn, 21> metadata_columns = {{
    {Metadata::Operation, "OPCOL", "OPERATION", Form::Text, Presence::On},
    {Metadata::Scn, "SCN", "SCN", Form::Int64, Presence::On},
    {Metadata::CommitScn, "COMMIT_SCN", "COMMIT_SCN", Form::Int64, Presence::Always},
    {Metadata::ChangeSeq, "CHANGE_SEQ", "CHANGE_SEQ", Form::Int64, Presence::Always},
    {Metadata::TransactionId, "XIDCOL", "TRANSACTION_ID", Form::Text, Presence::On},
    {Metadata::ChangeTime, "TIMESTAMP_CHANGE", "DATE_CHANGE", Form::TimestampTz, Presence::On},
    {Metadata::CommitTime, "TIMESTAMP_COMMIT", "DATE_COMMIT", Form::TimestampTz, Presence::On},
    {Metadata::Changed, "CHANGED", "CHANGED_COLUMNS", Form::Text, Presence::Off},
    {Metadata::Missing, "MISSING", "MISSING_COLUMNS", Form::Text, Presence::WhereValuesCanLack},
    {Metadata::Origin, "ORIGIN", "ORIGIN", Form::Text, Presence::Off},
    {Metadata::SessionId, "SID", "SID", Form::Int64, Presence::Off},
    {Metadata::SessionStart, "SERIAL", "SERIAL", Form::TimestampTz, Presence::Off},
    {Metadata::CurrentUser, "CUSER", "CURRENT_USER", Form::Text, Presence::Off},
    {Metadata::LoginUser, "LUSER", "LOGON_USER", Form::Text, Presence::Off},
    {Metadata::ClientInfo, "CLIINFO", "CLIENT_INFO", Form::Text, Presence::Off},
    {Metadata::OsUser, "OSUSER", "OS_USER", Form::Text, Presence::Off},
    {Metadata::Machine, "MACHINE", "MACHINE", Form::Text, Presence::Off},
    {Metadata::OsTerminal, "OSTERM", "OS_TERM", Form::Text, Presence::Off},
    {Metadata::OsProcess, "OSPROC", "OS_PROC_ID", Form::Text, Presence::Off},
    {Metadata::OsProgram, "OSPROG", "OS_PROG", Form::Text, Presence::Off},
    {Metadata::TransactionName, "XIDNAME", "TRANSACTION_NAME", Form::Text, Presence::Off},
}};

std::string StageRules::name_of(const MetadataColumn& column, bool values_can_lack) const {
  if (const auto named = metadata_names.find(std::string(column.keyword)); named != metadata_names.end()) {
    return named->second;
  }
  const bool off = column.presence == Presence::Off ||
                   (column.presence == Presence::WhereValuesCanLack && !values_can_lack);
  return off ? "" : std::string(column.default_name);
}

bool StageRules::has_audit_column() const {
  return std::ranges::any_of(metadata_columns, [&](const MetadataColumn& column) {
    return is_audit(column.metadata) && !name_of(column, false).empty();
  });
}

}  // namespace adit

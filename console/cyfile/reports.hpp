#pragma once

#include "console/cyfile/group.hpp"

namespace adit::cyfile {

/// Lists the groups that are running, and warns of those that an error has ended.
void show_status(Report& report, const std::vector<KnownGroup>& groups);

/// How far the group's files have got, and the state of each of its tables. It does not ask the source.
void show_info(Report& report, const KnownGroup& group);

/// The same fault, in the words of `cyfile.conf` and with the way out that a group has.
Error group_error(const Error& error, const std::string& group);

}  // namespace adit::cyfile

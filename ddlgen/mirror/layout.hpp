#pragma once

#include <string>

#include "ddlgen/layout.hpp"

/// The names, types and DDL of mirrors. A mirror's layout has a New column for each of the source's, and no
/// metadata.
namespace adit::mirror {

/// For a mirror that is yet to be made. A target of the source's own engine gets the source's exact names,
/// and any other those that unquoted SQL finds. `taken` has the names of the pipeline's other tables there.
Layout lay_out(const Table& table, const Dialect& dialect, const std::set<TableName>& taken = {});

inline bool is_mirror(const Layout& layout) {
  return layout.find(Metadata::CommitScn) == nullptr;
}

/// The live columns that tell rows apart; none if there are no such.
std::vector<std::string> key_of(const Layout& layout);

/// It has no mark of Adit's, so that a prepared schema takes it in.
std::string create_statement(const Layout& layout, const Dialect& dialect);

/// Throws if the target cannot hold the mirror's old and new row side by side, as apply needs it to.
void check_limits(const Layout& layout, const Dialect& dialect);

/// Whether a column that is declared as `actual` either keeps each value of that type as it is, or refuses
/// it.
bool suits(const std::string& actual, const Type& type, const Dialect& dialect);

}  // namespace adit::mirror

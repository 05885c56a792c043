#pragma once

#include <set>
#include <string>
#include <vector>

#include "ddlgen/layout.hpp"

/// The DDL of stage tables. A statement has no closing semicolon.
namespace adit {

/// The constraint that marks a table as made by Adit, so that no prepared schema takes it in.
constexpr std::string_view adit_mark = "adit_made";

/// For a table that is not in the default schema, where a statement can make a schema; otherwise empty.
std::string create_schema_statement(const Layout& layout, const Dialect& dialect);
std::string create_table_statement(const Layout& layout, const Dialect& dialect);
std::string drop_table_statement(const Layout& layout, const Dialect& dialect);

/// One of Adit's own tables in the dialect's types and quotes. `sql` is a file of schemas/target: a line for
/// each column or constraint.
std::string own_table_statement(std::string_view sql, const Dialect& dialect);
/// The same from a layout, whose key is the columns that are marked so.
std::string own_table_statement(const Layout& layout, const Dialect& dialect);

/// Gives the stage table of `before` the name of `after`, whose schema exists. `default_schema` is the
/// target's name for the empty one.
std::vector<std::string> rename_statements(const Layout& before, const Layout& after, const Dialect& dialect,
                                           const std::string& default_schema);

/// Turns the columns of `before` into those of `after`, which was laid out from it, in a table that
/// already has its new name. `present` names the columns that the table really has now.
std::vector<std::string> alter_statements(const Layout& before, const Layout& after, const Dialect& dialect,
                                          std::set<std::string> present);

}  // namespace adit

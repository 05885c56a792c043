#pragma once

#include "ddlgen/etl/row_shape.hpp"
#include "ddlgen/etl/script.hpp"

/// The kit's queries. Each is one SELECT, and throws if the table's rules drop something that it needs.
namespace adit::etl {

Step changes_query(const Stage& stage, const std::string& consumer);
Step net_query(const Stage& stage, const std::string& consumer);

/// From the stage rows, which must reach back to the table's start or to a truncation.
Step as_of_query(const Stage& stage, Scn scn);
/// From its history table, which has the stage table's present revision.
Step as_of_query(const Stage& stage, Scn scn, const TableName& history);

/// A column, and the values that may stand for what a user typed for it.
struct SoughtValue {
  RowColumn column;
  std::vector<std::string> literals;
};

Step audit_query(const Stage& stage, const std::vector<SoughtValue>& row);

/// What the errors say, here and in the commands that move a window.
std::string no_consumer(const std::string& name);
std::string behind_the_purge(const std::string& name);

}  // namespace adit::etl

#pragma once

#include "console/wizard/draft.hpp"
#include "console/wizard/interview.hpp"

/// The parts of SETUP WIZARD. Each adds to the draft, and changes no file and no database.
namespace adit::wizard {

/// The source, the targets and the CSV folder, each tried at once. Either side may be on another machine.
void ask_databases(Interview& interview, Draft& draft);

/// On mine's machine: how the trail gets to the other, and the target there.
void ask_far_side(Interview& interview, Draft& draft);
/// On apply's machine: where the trail comes from, with the token and certificate, tried at once.
void ask_origin(Interview& interview, Draft& draft);

/// Tables and schemas, with their exclusions, renames, filters and stage tables. Afterwards the draft has
/// passed the checks of PREPARE, but for those of rights.
void ask_tables(Interview& interview, Draft& draft);

/// The operations, prefixes and columns of the stage tables within `subject`.
void ask_stage_table(Interview& interview, Draft& draft, const TableName& subject, const NameIndex& names);

}  // namespace adit::wizard

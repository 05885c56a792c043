#pragma once

#include "console/wizard/draft.hpp"
#include "console/wizard/interview.hpp"

/// The parts of SETUP WIZARD. Each adds to the draft, and changes no file and no database.
namespace adit::wizard {

/// Takes the answer as the value of `key` if `connect` gets through with it, asking for a password where the
/// server wants one.
void take_url(Interview& interview, Draft& draft, const std::string& key, const std::string& answer,
              const std::function<void(const DatabaseUrl&)>& connect);

/// One node's DDC file, and the same for showing, without passwords.
struct MeshFile {
  std::string node;
  std::string text;
  std::string masked;
};

/// The nodes of a mesh, the tables that they share, and how conflicts are settled. The files will lie beside
/// `path`.
std::vector<MeshFile> ask_mesh(Interview& interview, const Path& path);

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

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "console/directives.hpp"

namespace adit {

class Session;

/// A command line that has been understood. Parsing has no effect on anything.
struct Action {
  std::function<void(Session&)> run;
  /// What the line means in a DDC file, if anything.
  Directive directive;
  /// The command's name, which `parse_command` fills in.
  std::string command;
};

struct Command {
  /// One keyword or two.
  std::string name;
  /// What follows them.
  std::string arguments;
  /// Its first sentence is the summary.
  std::string help;
  /// Reads the words after the name.
  Action (*parse)(Words&);

  std::string syntax() const { return arguments.empty() ? name : name + " " + arguments; }
};

/// The one table of commands: it drives parsing, HELP and the reference page.
const std::vector<Command>& all_commands();

/// Reads the whole line, which is not blank.
Action parse_command(Words& words);

/// Reads a line that PREVIEW and the mapping editor take. Throws unless its command is on their fixed list,
/// and is about one table.
Directive parse_mapping_line(const std::string& line);

/// The reference page, docs/commands.md.
std::string reference_page();

/// Each family's part of the table.
std::vector<Command> setting_commands();
std::vector<Command> table_commands();
std::vector<Command> rule_commands();
std::vector<Command> reload_commands();
std::vector<Command> ddl_commands();
std::vector<Command> publish_commands();
std::vector<Command> subscribe_commands();
std::vector<Command> process_commands();
std::vector<Command> status_commands();
std::vector<Command> progress_commands();
std::vector<Command> consumer_commands();
std::vector<Command> etl_commands();
std::vector<Command> compare_commands();
std::vector<Command> conflict_commands();
std::vector<Command> skip_commands();
std::vector<Command> local_commands();
std::vector<Command> mesh_commands();
std::vector<Command> health_commands();
std::vector<Command> certificate_commands();
std::vector<Command> trail_commands();
std::vector<Command> redo_commands();
std::vector<Command> mapping_commands();
std::vector<Command> web_commands();
std::vector<Command> wizard_commands();
std::vector<Command> help_commands();

}  // namespace adit

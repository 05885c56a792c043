#include "console/commands.hpp"

#include <algorithm>

namespace adit {

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const auto family :
         {wizard_commands,   setting_commands,  table_commands,     rule_commands,    reload_commands,
          ddl_commands,      publish_commands,  subscribe_commands, process_commands, status_commands,
          progress_commands, health_commands,   conflict_commands,  skip_commands,    local_commands,
          mesh_commands,     consumer_commands, etl_commands,       compare_commands, certificate_commands,
          trail_commands,    redo_commands,     mapping_commands,   web_commands,     help_commands}) {
      for (Command& command : family()) all.push_back(std::move(command));
    }
    return all;
  }();
  return commands;
}

Action parse_command(Words& words) {
  const std::vector<Command>& commands = all_commands();
  std::string name;
  while (std::ranges::find(commands, name, &Command::name) == commands.end()) {
    if (!name.empty()) name += ' ';
    std::vector<std::string> next_words;
    for (const Command& command : commands) {
      if (!command.name.starts_with(name)) continue;
      const std::string word =
          command.name.substr(name.size(), command.name.find(' ', name.size()) - name.size());
      if (std::ranges::count(next_words, word) == 0) next_words.push_back(word);
    }
    name += words.choose(next_words);
  }
  const Command& command = *std::ranges::find(commands, name, &Command::name);
  words.set_usage("write " + command.syntax());
  Action action = command.parse(words);
  words.finish();
  action.command = name;
  return action;
}

}  // namespace adit

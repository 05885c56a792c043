#include <fmt/core.h>

#include "console/commands.hpp"
#include "console/session.hpp"

namespace adit {
namespace {

std::string wrapped(std::string_view text, const std::string& indent) {
  constexpr size_t width = 96;
  std::string lines;
  while (!text.empty()) {
    size_t end = text.size() <= width ? text.size() : std::min(text.rfind(' ', width), text.size());
    end = std::min(end, text.find('\n'));
    lines += (end == 0 ? "" : indent) + std::string(text.substr(0, end)) + "\n";
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

void print_help(const std::string& topic) {
  for (const Command& command : all_commands()) {
    if (topic.empty()) {
      fmt::print("{:<18}{}\n", command.name, command.help.substr(0, command.help.find('.') + 1));
    } else if ((command.name + " ").starts_with(topic + " ")) {
      fmt::print("{}\n\n{}\n", command.syntax(), wrapped(command.help, "  "));
    }
  }
  if (topic.empty()) fmt::print("\nHELP followed by a command explains it. SHOW ALL lists the settings.\n");
}

Action parse_help(Words& words) {
  std::vector<std::string> topics = {"MARKDOWN"};
  for (const Command& command : all_commands())
    topics.push_back(command.name.substr(0, command.name.find(' ')));
  std::string topic = words.done() ? "" : words.choose(topics);
  for (const Command& command : all_commands()) {
    if (command.name.starts_with(topic + " ") && words.accept(command.name.substr(topic.size() + 1)))
      topic = command.name;
  }
  return {
      [topic](Session&) { topic == "MARKDOWN" ? fmt::print("{}", reference_page()) : print_help(topic); }};
}

Action parse_exit(Words& /*words*/) {
  return {[](Session& session) { session.end(); }};
}

}  // namespace

std::vector<Command> help_commands() {
  return {{"HELP", "[command]",
           "Lists the commands, or explains one. `HELP MARKDOWN` prints the reference page.", parse_help},
          {"EXIT", "", "Leaves the prompt, or ends a script. Processes in the background go on.", parse_exit},
          {"QUIT", "", "The same as EXIT.", parse_exit}};
}

std::string reference_page() {
  std::string page =
      "# Commands and settings\n\n`adit HELP MARKDOWN` prints this page. [The console](console.md) has the "
      "rules for typing commands.\n\n## Commands\n";
  for (const Command& command : all_commands())
    page +=
        fmt::format("\n### {}\n\n    {}\n\n{}", command.name, command.syntax(), wrapped(command.help, ""));
  page += "\n## Settings\n\n| Name | Default | Meaning |\n|---|---|---|\n";
  for (const Setting& setting : all_settings()) {
    page +=
        fmt::format("| `{}` | {} | {} |\n", setting.name,
                    setting.fallback.empty() ? "" : fmt::format("`{}`", setting.fallback), setting.meaning);
  }
  return page;
}

}  // namespace adit

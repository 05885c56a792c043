#include <fmt/core.h>

#include <nlohmann/json.hpp>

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

void print_help(Report& report, const std::string& topic) {
  if (topic == "MARKDOWN") {
    report.put("markdown", reference_page());
    return report.print(reference_page());
  }
  for (const Command& command : all_commands()) {
    if (!topic.empty() && !(command.name + " ").starts_with(topic + " ")) continue;
    report.row("commands", {{"name", command.name}, {"syntax", command.syntax()}, {"help", command.help}},
               topic.empty()
                   ? fmt::format("{:<18}{}", command.name, command.help.substr(0, command.help.find('.') + 1))
                   : fmt::format("{}\n\n{}", command.syntax(), wrapped(command.help, "  ")));
  }
  if (topic.empty()) report.print("\nHELP followed by a command explains it. SHOW ALL lists the settings.\n");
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
  return {[topic](Session& session) { print_help(session.report(), topic); }};
}

Action parse_exit(Words& /*words*/) {
  return {[](Session& session) { session.end(); }};
}

}  // namespace

std::vector<Command> help_commands() {
  return {
      {"HELP", "[command]", "Lists the commands, or explains one. `HELP MARKDOWN` prints the reference page.",
       parse_help},
      {"READ", "file",
       "Runs the commands in a file, and stops at the first error. A relative path counts from the working "
       "folder or, within a file, from that file's. Files nest up to 16 deep.",
       [](Words& words) -> Action {
         return {[name = words.value("the file's path")](Session& session) { session.read(name); }};
       }},
      {"EXIT", "",
       "Leaves the prompt, or ends a script or a file that is being read. Processes in the background go on.",
       parse_exit},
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

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "base/text.hpp"
#include "console/completion.hpp"
#include "console/cyfile/command.hpp"
#include "console/man_page.hpp"
#include "console/secrets.hpp"
#include "console/session.hpp"

namespace {

int print_man_page(const CLI::App& app) {
  std::vector<adit::ProgramOption> options;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    const std::string value = option->get_expected_min() > 0 ? " " + option->get_type_name() : "";
    options.push_back({option->get_name() + value, option->get_description()});
  }
  std::fputs(adit::man_page(ADIT_VERSION, options).c_str(), stdout);
  return 0;
}

/// The ways to finish the last word of ADIT_LINE, one a line.
int print_completions(const adit::Session& session) {
  const char* line = std::getenv("ADIT_LINE");
  const auto names = [&](const std::string& what, const std::string& begun) {
    return adit::names_in(session, what, begun);
  };
  for (const std::string& choice : adit::complete(line != nullptr ? line : "", names).choices)
    std::puts(choice.c_str());
  return 0;
}

int run(int count, char** arguments, adit::Style& style) {
  CLI::App app("Adit captures a database's changes into stage tables, mirrors, files and queues.", "adit");
  std::string ddc_file = "adit.ddc";
  bool daemon = false;
  app.add_option("--ddcfile", ddc_file, "The pipeline's DDC file (default: adit.ddc)")->type_name("FILE");
  const auto choose = [&style](adit::Style chosen) {
    return [&style, chosen] { style = std::max(style, chosen); };
  };
  app.add_flag_callback("--json", choose(adit::Style::Document),
                        "Prints each command's result as one line of JSON")
      ->trigger_on_parse();
  app.add_flag_callback("--silent", choose(adit::Style::Silent), "Prints only results, warnings and errors");
  app.add_flag("--daemon", daemon, "START returns once the process is up in the background");
  app.set_version_flag("--version", "adit " ADIT_VERSION);
  // For the build and for the shell's completion; without a group, they are not listed.
  const CLI::Option* wants_man_page = app.add_flag("--man-page")->group("");
  const CLI::Option* wants_completions = app.add_flag("--complete")->group("");
  app.prefix_command();
  app.footer(
      "Words after the options are one command; try: adit HELP\n"
      "With none, commands come from standard input: a prompt on a terminal, otherwise a script.\n"
      "For capture groups that write only files, try: adit cyfile -h");
  // A closed socket or pipe, or a file size limit, is then an error to report rather than a death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::string line;
  try {
    app.parse(count, arguments);
    std::vector<std::string> words = app.remaining();
    if (!words.empty() && adit::same_ignoring_case(words[0], "cyfile")) {
      char** first = std::find(arguments + 1, arguments + count, words[0]);
      return adit::cyfile::run_command(static_cast<int>(arguments + count - first), first, style);
    }
    // The shell has taken the quotes off a path.
    if (words.size() == 2 && adit::same_ignoring_case(words[0], "READ") && std::filesystem::exists(words[1]))
      words[1] = adit::typed_value(words[1]);
    // Or off a value, unless there was a second pair.
    if (words.size() == 3 && adit::same_ignoring_case(words[0], "SET") && !words[2].starts_with('\'') &&
        !words[2].starts_with('"') && !words[2].starts_with('=') &&
        adit::trim(words[2]).find(' ') != std::string::npos)
      words[2] = adit::typed_value(words[2]);
    for (const std::string& word : words) {
      if (word.starts_with("--"))
        throw CLI::ParseError(word.substr(0, word.find('=')) + " is no option, or follows the command", 2);
      line += (word.empty() ? "''" : word) + " ";
    }
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw adit::Error(adit::Fault::Syntax, error.what(), "adit --help lists the options, which come first");
  }

  adit::mask_arguments(count, arguments);
  adit::Session session(ddc_file, daemon, style);
  if (*wants_man_page) return print_man_page(app);
  if (*wants_completions) return print_completions(session);
  if (!line.empty()) return session.run_line(line);
  return ::isatty(STDIN_FILENO) != 0 ? session.run_prompt() : session.run_script();
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): only if reporting fails too
  adit::Style style = adit::Style::Text;
  try {
    return run(count, arguments, style);
  } catch (const std::exception& failure) {
    const adit::Error error = adit::Error::from(failure);
    return adit::Report(style).finish(&error);
  }
}

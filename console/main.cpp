#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "base/text.hpp"
#include "console/secrets.hpp"
#include "console/session.hpp"

namespace {

int run(int count, char** arguments, adit::Style& style) {
  CLI::App app("Adit captures a database's changes into stage tables and CSV files.", "adit");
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
  app.prefix_command();
  app.footer(
      "Words after the options are one command; try: adit HELP\n"
      "With none, commands come from standard input: a prompt on a terminal, otherwise a script.");
  std::string line;
  try {
    app.parse(count, arguments);
    std::vector<std::string> words = app.remaining();
    // The shell has taken the quotes off a path.
    if (words.size() == 2 && adit::same_ignoring_case(words[0], "READ") && std::filesystem::exists(words[1]))
      words[1] = adit::typed_value(words[1]);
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
  // A closed socket or pipe, or a file size limit, is then an error to report rather than a death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  adit::Session session(ddc_file, daemon, style);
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

#include "console/man_page.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/cyfile/options.hpp"

namespace adit {
namespace {

/// One line of help, in which `backquotes` mark what is typed.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  bool bold = false;
  for (const char letter : replace_all(text, "…", "...")) {
    switch (letter) {
      case '`': line += (bold = !bold) ? "\\fB" : "\\fR"; break;
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '\'': line += "\\(aq"; break;
      default: line += letter;
    }
  }
  return line + "\n";
}

std::string roff_entry(const std::string& term, std::string_view help) {
  std::string text = ".TP\n" + roff_line("`" + term + "`");
  for (const std::string& line : split_lines(help)) {
    if (line.empty()) {
      text += ".sp\n";
    } else {
      text.append(line.starts_with("- ") ? ".br\n" : "").append(roff_line(line));
    }
  }
  return text;
}

}  // namespace

std::string man_page(const std::string& version, const std::vector<ProgramOption>& options) {
  std::string page = fmt::format(R"(.TH ADIT 1 "" "Adit {}" "User Commands"
.nh
.ad l
.SH NAME
adit \- capture a database's changes into stage tables, mirrors, files and queues
.SH SYNOPSIS
.B adit
.RI [ OPTION "...] [" COMMAND ]
.br
.B adit cyfile
.IR OPTION ...
.SH DESCRIPTION
Adit reads the committed changes of a source database, and inserts each exactly once into a stage table, a mirror, a CSV
file or a queue. A DDC file describes one pipeline, and commands that change the configuration save it there.
.PP
The words after the options are one command. With none, commands come from standard input: a prompt on a
terminal, otherwise a script that stops at its first error. Keywords ignore case. To begin, run
.BR "adit SETUP WIZARD" .
.SH OPTIONS
)",
                                 version);
  for (const ProgramOption& option : options) page += roff_entry(option.syntax, option.meaning);
  page += ".SH COMMANDS\n";
  for (const Command& command : all_commands()) page += roff_entry(command.syntax(), command.help);
  page += ".SH SETTINGS\n";
  for (const Setting& setting : all_settings()) {
    page += roff_entry(std::string(setting.name), setting.meaning);
    if (!setting.fallback.empty()) page += roff_line(fmt::format("Default: `{}`.", setting.fallback));
  }
  page += ".SH CYFILE\n.nf\n";
  for (const std::string& line : split_lines(cyfile::usage)) page += roff_line(line);
  page += ".fi\n.SH EXIT STATUS\n" + roff_entry("0", "Done.") + roff_entry("1", "Failed.") +
          roff_entry("2", "Wrong syntax or usage.") +
          roff_entry("3", "A check found a fault, or a wait timed out.");
  return page + ".SH FILES\n" +
         roff_entry("adit.ddc", "The DDC file, in the working folder, unless `--ddcfile` names another.") +
         roff_entry("adit.adit/", "That pipeline's trail, state and logs, unless `DATA_DIR` is set.") +
         roff_entry("/var/lib/adit/NAME.ddc", "The pipeline of the systemd unit `adit@NAME`.") +
         ".SH SEE ALSO\n" + roff_line("The manual, in `share/doc/adit` under /usr or /usr/local.");
}

}  // namespace adit

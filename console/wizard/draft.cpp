#include "console/wizard/draft.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/ddc_file.hpp"

namespace adit::wizard {
namespace {

std::string section(const char* comment, const std::vector<std::string>& lines) {
  return lines.empty() ? "" : fmt::format("\n{}\n{}\n", comment, join(lines, "\n"));
}

}  // namespace

std::string Draft::text(bool masked) const {
  std::vector<std::string> source;
  std::vector<std::string> outputs;
  for (const auto& [key, value] : settings) {
    (key == "MINE_DATABASE" || key == "MINE_DICTIONARY" || key == "APPLY_FROM" ? source : outputs)
        .push_back(text_of(Assignment{key, masked ? masked_value(key, value) : value}));
  }
  std::vector<std::string> selections;
  for (const auto& [name, renamed] : chosen) {
    const TableName stage = renamed.schema.empty() ? TableName{stage_schema, ""} : renamed;
    selections.push_back(fmt::format("PREPARE {}{}{}{}", subject_words(name),
                                     stage.schema.empty() ? "" : " RENAME TO " + typed(stage),
                                     load ? " LOAD" : "", no_ddl ? " NODDL" : ""));
  }
  return "# An Adit pipeline, written by SETUP WIZARD. Edit it as you like; `adit HELP` explains each "
         "command.\n" +
         section("# The source. ${NAME} in a value is read from the environment.", source) +
         section("# Where its changes go. Relative paths count from this file's folder.", outputs) +
         section(
             "# What is captured. LOAD first brings the rows that exist; NODDL stops a table whose shape "
             "changes.",
             selections) +
         section("# What is left out.", exclusions) +
         section("# Only the rows that meet these conditions.", filters) +
         section("# What the stage tables hold, where that is not the default. `-` removes a column.",
                 stage_rules);
}

Config Draft::config() const {
  // An answer's fault is told without a place in a file that does not exist yet.
  for (const auto* lines : {&exclusions, &filters, &stage_rules}) {
    if (lines->empty()) continue;
    Words words(lines->back());
    parse_command(words);
  }
  return DdcFile(path, {}, text(false)).config();
}

std::string subject_words(const TableName& name) {
  return (name.table.empty() ? "SCHEMA " : "TABLE ") + typed(name);
}

}  // namespace adit::wizard

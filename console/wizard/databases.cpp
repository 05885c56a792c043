#include <fmt/core.h>

#include <algorithm>

#include "apply/health.hpp"
#include "base/text.hpp"
#include "console/health.hpp"
#include "console/wizard/steps.hpp"
#include "mine/source.hpp"

namespace adit::wizard {
namespace {

/// A fault that an administrator can mend is no reason to refuse a database: it is shown again at the end.
void show_findings(const Interview& interview, const Findings& findings) {
  if (interview.session().style() != Style::Text) return;
  for (const Finding& finding : findings.all()) show_finding(interview.session().report(), finding);
}

void ask_dictionary(Interview& interview, Draft& draft) {
  interview.say(
      "Oracle's logs name no table. ORACLE SQL DICTIONARY prints the script that exports a dictionary.");
  interview.ask("Dictionary file", "adit_dictionary.json", [&](const std::string& answer) {
    draft.settings["MINE_DICTIONARY"] = Words::unquote(answer);
    open_source(draft.config().settings.source())->list({});
  });
}

void ask_source(Interview& interview, Draft& draft) {
  bool is_redo = false;
  bool is_far = false;
  interview.ask("Source database", "", [&](const std::string& answer) {
    draft.is_mesh = same_ignoring_case(answer, "mesh");
    if (is_far = same_ignoring_case(answer, "remote"); is_far || draft.is_mesh) return;
    take_url(interview, draft, "MINE_DATABASE", answer, [&](const DatabaseUrl& url) {
      const std::unique_ptr<Source> source = open_source(url);
      is_redo = url.engine == "oracle";
      if (!is_redo) source->list({});
    });
  });
  if (is_redo) ask_dictionary(interview, draft);
  if (draft.is_mesh) return;
  if (is_far) return ask_origin(interview, draft);
  Findings findings;
  check_source_of(draft.config(), {}, std::nullopt, findings);
  show_findings(interview, findings);
}

/// False if there is none.
bool ask_target(Interview& interview, Draft& draft, int number, bool may_be_far) {
  const std::string key = setting_key(number == 1 ? "" : fmt::format("APPLY{}", number), "APPLY_DATABASE");
  bool is_far = false;
  interview.ask(number > 1   ? "Another target database"
                : may_be_far ? "Target database, or none"
                             : "Target database",
                number == 1 ? "sqlite:stage.db" : "none", [&](const std::string& answer) {
                  if (is_none(answer) && number == 1 && !may_be_far)
                    throw refusal("without a target, the changes would go nowhere", "name a database");
                  is_far = may_be_far && number == 1 && same_ignoring_case(answer, "remote");
                  if (is_far || is_none(answer)) return;
                  take_url(interview, draft, key, answer, [&](const DatabaseUrl& url) {
                    Findings findings;
                    check_target(url, {"target"}, findings);
                    show_findings(interview, findings);
                  });
                });
  if (is_far) ask_far_side(interview, draft);
  return draft.settings.contains(key);
}

void ask_csv_folder(Interview& interview, Draft& draft, bool needed) {
  interview.ask("Folder for CSV files", needed ? "csv" : "none", [&](const std::string& answer) {
    if (is_none(answer) && needed)
      throw refusal("without a target or CSV files, the changes would go nowhere", "name a folder");
    if (is_none(answer)) return;
    Settings trial(draft.path);
    trial.set("CSV_DIR", Words::unquote(answer));
    const Path folder = trial.folder("CSV_DIR");
    if (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder))
      throw refusal(folder.string() + " is not a folder", "name another");
    draft.settings["CSV_DIR"] = Words::unquote(answer);
  });
}

}  // namespace

void take_url(Interview& interview, Draft& draft, const std::string& key, const std::string& answer,
              const std::function<void(const DatabaseUrl&)>& connect) {
  std::string url = Words::unquote(answer);
  if (url.find(':') == std::string::npos && std::filesystem::is_regular_file(draft.path.parent_path() / url))
    url.insert(0, "sqlite:");
  const std::string dialect_key = replace_all(key, "APPLY_DATABASE", "APPLY_DIALECT");
  std::string dialect;
  if (dialect_key != key && lower(url).starts_with("odbc:")) {
    dialect = upper(interview.choose("Which database it leads to",
                                     {"postgresql", "sqlite", "sqlserver", "oracle", "snowflake"}));
  }
  const auto try_url = [&] {
    Settings trial(draft.path);
    if (!dialect.empty()) trial.set(dialect_key, dialect);
    trial.set(key, url);
    const DatabaseUrl parsed = trial.database(key);
    for (const std::string& apply : draft.config().settings.applies()) {
      if (draft.config().settings.target(apply).address == parsed.address)
        throw refusal("that is a target already", "give each target a database of its own");
    }
    connect(parsed);
  };
  try {
    try_url();
  } catch (const Error& error) {
    // The first words are libpq's own, whatever the server's language; the others are MySQL's.
    const bool lacks_password = error.cause().find("no password supplied") != std::string::npos ||
                                error.cause().find("using password: NO") != std::string::npos;
    if (!lacks_password || !dialect.empty()) throw;
    const std::string password = interview.session().ask("Password (not shown)", "", true);
    url += fmt::format("{}password={}", url.find('?') == std::string::npos ? '?' : '&',
                       percent_encoded(password));
    try_url();
  }
  draft.settings[key] = url;
  if (!dialect.empty()) draft.settings[dialect_key] = dialect;
}

void ask_databases(Interview& interview, Draft& draft) {
  interview.say(
      "A database is sqlite:PATH, postgresql://user@host:port/database or mysql://user@host:port/database.\n"
      "A source may also be oracle-redo:FOLDER, which is experimental, and a target odbc:CONNECTION-STRING.\n"
      "Leave a password out: it is asked for if the server wants one. Answer remote for a source or "
      "target\nthat Adit serves from "
      "another machine, and mesh for PostgreSQL servers that are all to take writes.");
  ask_source(interview, draft);
  if (draft.is_mesh) return;
  int targets = 0;
  const bool has_source = draft.settings.contains("MINE_DATABASE");
  while (ask_target(interview, draft, targets + 1, has_source)) ++targets;
  if (has_source) ask_csv_folder(interview, draft, targets == 0 && draft.far_settings.empty());
}

}  // namespace adit::wizard

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/redo_dump.hpp"
#include "console/session.hpp"
#include "mine/oracle/shape.hpp"
#include "mine/oracle/survey.hpp"
#include "schemas/embedded.hpp"

namespace adit {
namespace {

DatabaseUrl redo_source_of(const Settings& settings) {
  DatabaseUrl url = settings.source();
  if (url.engine == "oracle") return url;
  throw Error(Fault::NotConfigured, "the source is not Oracle's redo",
              "SET MINE_DATABASE oracle-redo:FOLDER");
}

std::string use_of_log(const oracle::LogFile& file, const oracle::LogFolder& folder,
                       std::optional<uint32_t> needed) {
  if (file.damage) return "damaged";
  if (file.header && !folder.is_own(file)) return "of another database or incarnation";
  if (file.online) return "online";
  if (!file.whole) return "incomplete";
  if (needed && file.header->sequence < *needed) return "may be deleted";
  if (folder.find(file.header->sequence) != &file) return "a second copy";
  return needed ? "needed" : "unread";
}

void list_redo(Session& session) {
  const Settings settings = session.config().settings;
  const DatabaseUrl url = redo_source_of(settings);
  const oracle::LogFolder folder(url, oracle::Dictionary::load(url.dictionary));
  const std::optional<uint32_t> needed =
      oracle::Standing(url, RegistryFile(settings).load()).oldest_needed(folder);
  std::vector<const oracle::LogFile*> files = folder.files();
  std::stable_sort(files.begin(), files.end(), [](const oracle::LogFile* a, const oracle::LogFile* b) {
    return (a->header ? a->header->sequence : 0) < (b->header ? b->header->sequence : 0);
  });
  Report& report = session.report();
  report.put("logs", Json::array());
  for (const oracle::LogFile* file : files) {
    const oracle::LogHeader header = file->header.value_or(oracle::LogHeader{});
    const std::string use = use_of_log(*file, folder, needed);
    report.row("logs",
               {{"path", file->path.string()},
                {"bytes", file->size},
                {"thread", header.thread},
                {"sequence", header.sequence},
                {"first_scn", header.first_scn},
                {"next_scn", header.is_current() ? Json() : Json(header.next_scn)},
                {"state", use}},
               fmt::format("{:>8} {:>9}  SCN {} to {}  {}: {}", header.sequence, size_text(file->size),
                           header.first_scn, header.is_current() ? "?" : std::to_string(header.next_scn),
                           file->path.string(), use));
  }
  for (const std::string& cause : folder.unreadable()) log::warn(cause);
  report.put("oldest_needed", needed ? Json(*needed) : Json());
  if (files.empty()) report.print("The folder has no redo log.\n");
  if (needed) report.print(fmt::format("Mine needs the logs from sequence {} on.\n", *needed));
  folder.require_one_history();
}

/// The log that a word means: a path, or a sequence in the source's folder.
Path redo_file_named(const Session& session, const std::string& word) {
  const std::optional<int64_t> sequence = to_integer(word);
  if (std::filesystem::is_regular_file(word)) return word;
  if (sequence && std::in_range<uint32_t>(*sequence)) {
    const DatabaseUrl url = redo_source_of(session.config().settings);
    const oracle::LogFolder folder(url, oracle::Dictionary::load(url.dictionary));
    if (const oracle::LogFile* file = folder.find(static_cast<uint32_t>(*sequence))) return file->path;
  }
  throw Error(Fault::File, "there is no redo log " + word,
              "give its path, or a sequence that LIST REDO lists");
}

Action parse_dump_redo(Words& words) {
  const std::string file = words.value(wanted::path);
  RedoRange range;
  while (!words.done()) {
    const std::string option = words.choose({"FROM", "LIMIT", "HEX"});
    range.with_bytes = range.with_bytes || option == "HEX";
    if (option == "HEX") continue;
    const int64_t number = to_integer(words.value("a number")).value_or(-1);
    if (number < 0) throw words.mistake(option + " takes a whole number");
    (option == "FROM" ? range.from : range.limit) = number;
  }
  return {[=](Session& session) { dump_redo_file(redo_file_named(session, file), range, session.report()); }};
}

void print_oracle_sql(Session& session, bool for_logging) {
  std::string sql(
      embedded_files().at(for_logging ? "source/oracle_logging.sql" : "source/oracle_dictionary.sql"));
  const Settings settings = session.config().settings;
  // Until a table is prepared, the dictionary need not exist: it is exported after this SQL has run.
  const Registry registry = RegistryFile(settings).load();
  if (for_logging && std::ranges::any_of(registry.tables, &CapturedTable::active) &&
      settings.has("MINE_DICTIONARY") && settings.has("MINE_DATABASE")) {
    const auto dictionary = oracle::Dictionary::load(redo_source_of(settings).dictionary);
    for (const CapturedTable& entry : registry.tables) {
      const oracle::DictionaryTable* table = entry.active() ? dictionary.find(entry.table.object) : nullptr;
      if (table != nullptr && !table->logs_all_columns)
        sql.append(oracle::logging_statement(table->name)).append(";\n");
    }
  }
  session.report().put("sql", sql);
  session.report().print(sql);
}

}  // namespace

std::vector<Command> redo_commands() {
  return {
      {"ORACLE SQL", "{LOGGING | DICTIONARY}",
       "Prints SQL for the administrator of an Oracle source. `LOGGING` turns on supplemental logging, also "
       "for each prepared table that lacks it. `DICTIONARY` exports the file for `MINE_DICTIONARY`. Neither "
       "has "
       "been tested on an Oracle server.",
       [](Words& words) -> Action {
         const bool for_logging = words.choose({"LOGGING", "DICTIONARY"}) == "LOGGING";
         return {[for_logging](Session& session) { print_oracle_sql(session, for_logging); }};
       }},
      {"LIST REDO", "", "Prints an Oracle source's logs, and which of them may be deleted.",
       [](Words&) -> Action { return {list_redo}; }},
      {"DUMP REDO", "{file | sequence} [FROM scn] [LIMIT records] [HEX]",
       "Prints the records of one of Oracle's logs, a line for each. A file needs no dictionary or DDC file. "
       "`HEX` adds the bytes of every field, and so the values of rows. It fails, after what is sound, at "
       "damage.",
       parse_dump_redo}};
}

}  // namespace adit

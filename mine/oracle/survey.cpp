#include "mine/oracle/survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mine/oracle/rounds.hpp"
#include "trail/recovery.hpp"

namespace adit::oracle {
namespace {

void check_redo_files(const LogFolder& folder, Findings& findings) {
  folder.require_one_history();
  folder.require_hope();
  for (const std::string& cause : folder.unreadable())
    findings.warn("source rights", cause, "if it is a log, let this user read it");
  const std::vector<const LogFile*> files = folder.files();
  const auto others = std::ranges::count_if(
      files, [&](const LogFile* file) { return file->header && !folder.is_own(*file); });
  if (others > 0) {
    findings.warn("source log", fmt::format("{} of the logs are of another database or incarnation", others),
                  "LIST REDO names them; mine ignores them");
  }
}

void check_redo_chain(const LogFolder& folder, std::optional<uint32_t> needed, Findings& findings) {
  if (folder.chain().empty())
    return findings.warn("source log", folder.shortfall().value_or("the folder has no whole log yet"),
                         "mine waits for the first");
  const uint32_t first = folder.chain().begin()->first;
  const uint32_t last = folder.chain().rbegin()->first;
  for (uint64_t sequence = needed.value_or(last); sequence <= last; ++sequence) {
    const LogFile* file = folder.find(static_cast<uint32_t>(sequence));
    if (file == nullptr) throw redo_gap(fmt::format("the log of sequence {} is not in the folder", sequence));
    if (!file->whole) findings.warn("source log", file->path.string() + " is incomplete", "finish its copy");
  }
  findings.ok("source log",
              fmt::format("the folder has sequences {} to {}{}", first, last,
                          needed ? fmt::format(", and those before {} may be deleted", *needed) : ""));
}

void check_redo_tables(const Standing& standing, const Dictionary& dictionary, const Registry& planned,
                       Findings& findings) {
  const size_t faults = findings.count(Finding::Level::Fault);
  for (const auto& [id, table] : standing.tables) {
    const std::optional<Error> hold = hold_of(table);
    if (hold && TableNotes::of(table).round != 0)
      findings.fault("source capture", fmt::format("{}: {}", table.name.text(), hold->cause()), hold->cure());
  }
  if (standing.position.first_created != 0) {
    findings.fault("source capture",
                   fmt::format("a table was created at SCN {} that the dictionary lacks",
                               standing.position.last_created),
                   "SET MINE_DICTIONARY to a newer dictionary");
  }
  if (findings.count(Finding::Level::Fault) == faults && !standing.tables.empty())
    findings.ok("source capture", "no table waits for a dictionary");
  std::vector<std::string> statements;
  for (const CapturedTable& entry : planned.tables) {
    const DictionaryTable* table = entry.active() ? dictionary.find(entry.table.object) : nullptr;
    if (table != nullptr && !table->logs_all_columns) statements.push_back(logging_statement(table->name));
  }
  if (statements.empty()) return;
  findings.warn("source settings", "without supplemental logging of all columns, updates lack values",
                run_sql("have this run, and export the dictionary again", statements));
}

}  // namespace

Standing::Standing(const DatabaseUrl& url, const Registry& registry) : scn(registry.start.log) {
  const trail::Tail tail = trail::find_tail({url.data_dir, registry.pipeline});
  const bool is_of_epoch = tail.source.epoch == registry.start.epoch && !registry.source.empty();
  if (is_of_epoch) {
    scn = tail.source.log;
    position = Position::decode(tail.source.detail);
  }
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active() && *entry.until <= scn) continue;
    const auto defined = tail.tables.find(entry.table.id);
    tables[entry.table.id] = defined != tail.tables.end() ? defined->second : entry.table;
  }
}

std::optional<uint32_t> Standing::oldest_needed(const LogFolder& folder) const {
  std::optional<uint32_t> oldest;
  const auto need = [&](uint32_t sequence) { oldest = std::min(sequence, oldest.value_or(sequence)); };
  if (position.has_begun()) need(std::min(position.front.restart, position.cursor.restart).sequence);
  if (position.first_created != 0) need(position.created_sequence);
  for (const auto& entry : tables) {
    const TableNotes notes = TableNotes::of(entry.second);
    if (notes.hold && notes.hold->has_changes()) need(notes.hold->restart.sequence);
    // Until mine has read it, any log may hold the start of a transaction that commits later.
    if (notes.round == 0 && folder.first_scn()) need(folder.chain().begin()->first);
  }
  return oldest;
}

bool Standing::owes(const Table& table) const {
  const TableNotes notes = TableNotes::of(table);
  if (notes.hold && notes.hold->has_changes()) return true;
  return notes.round == 0 ? notes.watched_from < scn : notes.round == position.round && position.in_round();
}

bool has_arrears(const DatabaseUrl& url, const Registry& registry) {
  return Standing(url, registry).position.reviewed != review_key(url, registry);
}

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings) {
  const Dictionary dictionary = Dictionary::load(url.dictionary);
  findings.ok("source", fmt::format("{}, experimental; the dictionary has {} tables as of SCN {}", url.shown,
                                    dictionary.tables.size(), dictionary.scn));
  const LogFolder folder(url, dictionary);
  const Standing standing(url, checkup.registry);
  findings.attempt("source log", [&] {
    check_redo_files(folder, findings);
    check_redo_chain(folder, standing.oldest_needed(folder), findings);
  });
  check_redo_tables(standing, dictionary, checkup.planned, findings);
}

RetainedLog retained_log(const DatabaseUrl& /*url*/, const Registry& /*registry*/) {
  return {};  // Oracle keeps nothing for Adit, and its logs are the user's to delete.
}

}  // namespace adit::oracle

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/ledger.hpp"
#include "apply/skips.hpp"
#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/reconfigure.hpp"
#include "console/session.hpp"
#include "console/target_view.hpp"
#include "trail/backlog.hpp"

namespace adit {
namespace {

/// A transaction as a person names it: by its id, or by its commit SCN.
struct NamedTransaction {
  std::string id;
  std::optional<Scn> scn;

  bool is(const std::string& its_id, Scn its_scn) const {
    return scn ? its_scn == *scn : same_ignoring_case(its_id, id);
  }
  std::string text() const { return scn ? fmt::format("with commit SCN {}", *scn) : id; }
};

NamedTransaction parse_transaction(Words& words) {
  if (!words.accept("SCN")) return {words.value("the transaction's id")};
  const std::optional<Scn> scn = to_integer(words.value("the commit SCN"));
  if (!scn) throw words.mistake("a commit SCN is a number");
  return {"", scn};
}

/// Holds a running apply for as long as it lives, so that it reads its requests anew.
class HeldApply {
 public:
  HeldApply(const Settings& settings, std::string apply) : settings_(settings), apply_(std::move(apply)) {
    const auto is_held = [this] {
      return ask_process(settings_, apply_).value_or(ProcessState{}).phase == ProcessState::Phase::Paused;
    };
    resumes_ = running_process(settings_, apply_) && !is_held();
    if (resumes_) pause_process(settings_, apply_);
  }
  HeldApply(const HeldApply&) = delete;
  HeldApply& operator=(const HeldApply&) = delete;
  ~HeldApply() {
    try {
      if (resumes_) resume_process(settings_, apply_);
    } catch (const std::exception& failure) {
      log::warn(failure.what());
    }
  }

 private:
  const Settings& settings_;
  std::string apply_;
  bool resumes_ = false;
};

/// By apply, for those that have yet to take it.
std::map<std::string, trail::Waiting> find_waiting(const Settings& settings, const trail::Folder& folder,
                                                   const NamedTransaction& named,
                                                   const std::string& process) {
  std::map<std::string, trail::Waiting> found;
  for (const std::string& apply : applies_named(settings, process)) {
    const std::vector<trail::Waiting> waiting = trail::waiting_after(
        folder, trail::known_progress(folder.reader_status(apply)), 1, false,
        [&](const Transaction& transaction) { return named.is(transaction.id, transaction.commit_scn); });
    if (!waiting.empty()) found[apply] = waiting.front();
  }
  return found;
}

void skip_transaction(Session& session, const NamedTransaction& named, const std::string& process) {
  const Settings settings = session.config().settings;
  const trail::Folder folder(settings.data_dir(), RegistryFile(settings).load().pipeline);
  const std::map<std::string, trail::Waiting> found = find_waiting(settings, folder, named, process);
  const Error none(Fault::Refused, fmt::format("no transaction {} is waiting in the trail", named.text()),
                   "LIST TRANSACTIONS shows those that are; one that is not mined yet needs SYNC MINE first");
  if (found.empty()) throw Error(none);
  const auto& [apply, waiting] = *found.begin();
  if (found.size() > 1) {
    throw Error(Fault::AmbiguousName,
                fmt::format("{} applies have yet to take that transaction", found.size()),
                "add ON and a name, such as " + apply);
  }
  if (waiting.is_load)
    throw Error(Fault::Refused, "that is a load, which cannot be skipped",
                "mend what keeps it from the target");

  const Transaction& transaction = waiting.transaction;
  const HeldApply held(settings, apply);
  const std::unique_ptr<Target> target = open_target(settings.target(apply));
  if (Ledger::position_in(*target, folder.pipeline(), Share::of(settings, apply)) >= transaction.commit_scn)
    throw Error(none);
  Skips::request(*target, folder.pipeline(), transaction);
  Conflicts conflicts(*target, folder.pipeline());
  for (const Conflict& conflict : conflicts.all(transaction.commit_scn - 1)) {
    if (conflict.change.first == transaction.commit_scn) conflicts.resolve(conflict.id, "SKIP");
  }
  session.report().put("process", apply);
  session.report().put("commit_scn", transaction.commit_scn);
  log::info(fmt::format(
      "{0} passes over transaction {1}, commit SCN {2}. LIST SKIPPED {1} then shows what it held.", apply,
      transaction.id, transaction.commit_scn));
}

void show_kept(Report& report, const std::string& apply, const Skips::Kept& kept) {
  if (!report.is_document()) {
    return report.print(fmt::format("  {} {} {}{}{}\n", kept.sequence, kept.operation, kept.table.text(),
                                    kept.old_row.empty() ? "" : " old " + kept.old_row,
                                    kept.new_row.empty() ? "" : " new " + kept.new_row));
  }
  const auto parsed = [](const std::string& row) { return row.empty() ? Json() : Json::parse(row); };
  report.stream("changes", {{"process", apply},
                            {"change_seq", kept.sequence},
                            {"schema", kept.table.schema},
                            {"table", kept.table.table},
                            {"operation", kept.operation},
                            {"old", parsed(kept.old_row)},
                            {"new", parsed(kept.new_row)}});
}

void list_skipped(Session& session, const std::optional<NamedTransaction>& named,
                  const std::string& process) {
  const Settings settings = session.config().settings;
  const std::string pipeline = RegistryFile(settings).load().pipeline;
  Report& report = session.report();
  report.put("skipped", Json::array());
  size_t count = 0;
  for (const std::string& apply : applies_named(settings, process)) {
    const std::unique_ptr<Target> target = open_target(settings.target(apply));
    const Scn position = Ledger::position_in(*target, pipeline, Share::of(settings, apply));
    for (const Skips::Entry& entry : Skips::all(*target, pipeline)) {
      if (named && !named->is(entry.transaction_id, entry.commit_scn)) continue;
      const bool done = entry.commit_scn <= position;
      report.row("skipped",
                 {{"transaction_id", entry.transaction_id},
                  {"commit_scn", entry.commit_scn},
                  {"process", apply},
                  {"changes", done ? Json(entry.changes) : Json()}},
                 fmt::format("{} on {}, commit SCN {}: {}", entry.transaction_id, apply, entry.commit_scn,
                             done ? fmt::format("{} kept", entry.changes) : "not reached yet"));
      ++count;
      if (!named) continue;
      Skips::read(*target, pipeline, entry.commit_scn,
                  [&](const Skips::Kept& kept) { show_kept(report, apply, kept); });
    }
  }
  if (named && count == 0) {
    throw Error(Fault::Refused, fmt::format("no transaction {} has been skipped", named->text()),
                "LIST SKIPPED shows those that have");
  }
  if (!named) report.print(fmt::format("{} skipped.\n", count));
}

}  // namespace

std::vector<Command> skip_commands() {
  return {
      {"SKIP TRANSACTION", "{id | SCN commit_scn} [ON process]",
       "Has an apply pass over one transaction that waits in the trail. Its changes are kept in "
       "`adit_skipped` instead, and its schema changes are still followed. LIST TRANSACTIONS gives the id, "
       "and LIST CONFLICT the commit SCN.",
       [](Words& words) -> Action {
         const NamedTransaction named = parse_transaction(words);
         return {[named, process = parse_on(words)](Session& session) {
           skip_transaction(session, named, process);
         }};
       }},
      {"LIST SKIPPED", "[id | SCN commit_scn] [ON process]",
       "Prints the transactions that were skipped or, for one of them, each change that it held.",
       [](Words& words) -> Action {
         std::optional<NamedTransaction> named;
         if (!words.done() && !same_ignoring_case(words.peek(), "ON")) named = parse_transaction(words);
         return {
             [named, process = parse_on(words)](Session& session) { list_skipped(session, named, process); }};
       }}};
}

}  // namespace adit

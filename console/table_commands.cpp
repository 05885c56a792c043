#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "console/sync.hpp"
#include "mine/stage_check.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

void prepare_offline(Session& session, const Selection& selection) {
  DdcFile ddc = session.ddc();
  ddc.put(selection, prepared_names(ddc.config(), RegistryFile(ddc.config().settings).load()));
  ddc.save();
  log::info(fmt::format("{} will be prepared at mine's next start.", selection.subject.text()));
}

void prepare(Session& session, Selection selection) {
  for (const std::string& apply : selection.mirror_on) {
    if (apply != every_apply && !session.config().settings.has(setting_key(apply, "APPLY_DATABASE")))
      log::warn(fmt::format("{0} has no target yet; SET {0}.APPLY_DATABASE gives it one", apply));
  }
  SourceView view(session.config());
  const TableName scope = view.resolve(selection.subject);
  if (selection.subject.is_table()) {
    const SourceTable* table = view.find(scope);
    if (table == nullptr)
      throw Error(Fault::UnknownTable, scope.text() + " is no longer in the source",
                  "check the name and MINE_DATABASE");
    if (!table->obstacle.empty()) throw refusal_of(*table);
  }
  const FileLock lock = view.registry_file.lock();
  DdcFile ddc = session.ddc();
  if (Rules(ddc.config(), view.names).excludes(scope))
    throw Error(Fault::BadRule, scope.text() + " is excluded",
                "run INCLUDE TABLE " + typed(scope) + " first");
  ddc.put(selection, view.names);
  const Registry registry = reconcile(ddc.config(), *view.source, view.registry_file, {.scope = scope});
  ddc.save();

  Json tables = Json::array();
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active() || !within(entry.table.prepared_as, scope)) continue;
    const CapturedTable* before = view.registry.find(entry.table.id);
    const bool loads = entry.load_requests > (before != nullptr ? before->load_requests : 0);
    log::info(fmt::format("{} {}; changes flow from SCN {}{}.", entry.table.prepared_as.text(),
                          before != nullptr ? "was already prepared" : "is prepared", entry.from,
                          loads ? ", and mine will load its rows" : ""));
    if (before != nullptr && selection.as_of.value_or(entry.from) != entry.from)
      log::warn("AS OF does not move a table that is prepared; UNPREPARE it first");
    tables.push_back({{"schema", entry.table.prepared_as.schema},
                      {"table", entry.table.prepared_as.table},
                      {"from_scn", entry.from},
                      {"load", loads}});
  }
  session.report().put("tables", tables);
  if (tables.empty())
    log::info(
        fmt::format("{} is prepared; mine takes in new tables as it finds them.", selection.subject.text()));
}

/// Lets mine read what is left in the source's log, which is about to be released.
void drain(Session& session, const Settings& settings) {
  shut_down(settings, mine_process);
  try {
    sync(session, {.mine = MineJob::Until::Drained, .applies = false});
  } catch (const Error& error) {
    if (error.fault() != Fault::Gap && error.fault() != Fault::Damaged) {
      throw error.within("nothing is removed, because the source's last changes could not be mined");
    }
    log::warn("changes that mine has not read yet are given up: " + error.cause());
  }
}

/// Until its first load begins, a table's changes are left out.
void warn_of_missed_loads(const Settings& settings, const Registry& registry, const TableName& scope) {
  std::optional<trail::Tail> tail;
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active() || entry.load_requests == 0 || !within(entry.table.prepared_as, scope)) continue;
    try {
      if (!tail) tail = trail::find_tail({settings.data_dir(), registry.pipeline});
    } catch (const Error&) {
      return;  // Mine reports a damaged trail, and it must not keep capture from being removed.
    }
    const auto defined = tail->tables.find(entry.table.id);
    if (defined != tail->tables.end() && defined->second.state.loaded > 0) continue;
    log::warn(entry.table.prepared_as.text() +
              " was not loaded yet, so neither its rows nor its changes since PREPARE are delivered");
  }
}

/// Whether mine has yet to take in a new table there, which it would pass over once that is unprepared.
bool has_newcomer(const Config& config, Subject subject) {
  const SourceView view(config);
  const TableName scope = view.resolve(subject);
  return std::ranges::any_of(view.listing.tables, [&](const SourceTable& table) {
    return within(table.name, scope) && table.obstacle.empty() && view.registry.in_scope(table.name) &&
           entry_of(table, view.registry, view.listing) == nullptr;
  });
}

void unprepare_all(Session& session, const Selection& selection) {
  const Settings settings = session.config().settings;
  RegistryFile registry_file(settings);
  std::optional<FileLock> lock;
  if (registry_file.exists() && settings.has("MINE_DATABASE")) {
    open_source(settings.source());
    if (!registry_file.load().source.empty()) drain(session, settings);
    lock = registry_file.lock();
    Registry registry = registry_file.load();
    const std::unique_ptr<Source> source = open_source(settings.source());
    if (!registry.source.empty() && !source->is_installed_here(registry)) {
      log::warn(
          fmt::format("the tables were prepared on another database than this; if it still exists, remove "
                      "what is named adit_{}* there",
                      registry.pipeline));
    }
    warn_of_missed_loads(settings, registry, {});
    source->uninstall(registry, settings.duration("LOCK_WAIT"));
    registry.source.clear();
    registry.scope.clear();
    for (CapturedTable& entry : registry.tables) entry.until = 0;
    registry_file.save(registry);
  }
  DdcFile ddc = session.ddc();
  ddc.put(selection, NameIndex());
  ddc.save();
  log::info("Nothing is prepared now. Stage tables, CSV files and the trail stay as they are.");
}

void unprepare(Session& session, Selection selection) {
  if (session.config().settings.is_far()) throw only_applies(session.ddc_file());
  if (selection.subject == Subject{}) return unprepare_all(session, selection);
  DdcFile ddc = session.ddc();
  const Config config = ddc.config();
  const Registry known = RegistryFile(config.settings).load();
  const NameIndex names = prepared_names(config, known);
  // A line that was never carried out can go without the source, which may not even have the table.
  if (!names.find(selection.subject) && std::ranges::any_of(config.selections, [&](const Selection& line) {
        return names.same(line.subject, selection.subject);
      })) {
    ddc.put(selection, names);
    ddc.save();
  } else {
    if (has_newcomer(config, selection.subject))
      sync(session, {.mine = MineJob::Until::Drained, .applies = false});
    SourceView view(config);
    const TableName scope = view.resolve(selection.subject);
    const FileLock lock = view.registry_file.lock();
    warn_of_missed_loads(config.settings, view.registry, scope);
    ddc = session.ddc();
    // Under its new name, a renamed table would be taken in again.
    if (const SourceTable* table = view.find(scope);
        table != nullptr && table->name != scope && view.registry.in_scope(table->name)) {
      ddc.put(Selection{.subject = {{table->name.schema, true}, {table->name.table, true}}, .prepare = false},
              view.names);
      reconcile(ddc.config(), *view.source, view.registry_file, {.scope = table->name});
    }
    ddc.put(selection, view.names);
    if (!known.source.empty() &&
        reconcile(ddc.config(), *view.source, view.registry_file, {.scope = scope}).is_empty()) {
      log::warn(
          "no table is prepared now, but capture is still installed, and the source may keep log for it; "
          "UNPREPARE ALL removes it");
    }
    ddc.save();
  }
  log::info(fmt::format("{} is not prepared now.", selection.subject.text()));
}

/// A rule may come before its table's PREPARE, so a name that is not prepared is looked for in the source.
NameIndex names_for(const Config& config, const Registry& registry, Subject& subject) {
  NameIndex names = prepared_names(config, registry);
  const auto is_its_line = [&](const Selection& line) { return names.same(line.subject, subject); };
  if (names.find(subject) || !config.settings.has("MINE_DATABASE") ||
      std::ranges::any_of(config.selections, is_its_line))
    return names;
  try {
    const SourceView view(config);
    view.resolve(subject);
    return view.names;
  } catch (const Error& error) {
    if (error.fault() != Fault::Unreachable) throw;
    log::warn(fmt::format("the name {} could not be checked: {}", subject.text(), error.cause()));
    return names;
  }
}

void audit(Session& session, AuditRule rule) {
  const Config before = session.config();
  RegistryFile registry_file(before.settings);
  NameIndex names = names_for(before, registry_file.load(), rule.subject);
  const std::optional<FileLock> lock =
      registry_file.exists() ? std::optional(registry_file.lock()) : std::nullopt;
  DdcFile ddc = session.ddc();
  ddc.put(rule, names);
  // A name that nothing knows yet stands for itself.
  if (!names.find(rule.subject))
    names.add({rule.subject.schema.empty() ? "main" : rule.subject.schema.text, rule.subject.table.text});
  Rules(ddc.config(), names).stage_rules(*names.find(rule.subject));
  const auto* column = std::ranges::find(metadata_columns, rule.keyword, &MetadataColumn::keyword);
  const bool audits = column != metadata_columns.end() && is_audit(column->metadata);
  if (lock && audits && !registry_file.load().source.empty()) {
    reconcile(ddc.config(), *open_source(before.settings.source()), registry_file,
              {.scope = *names.find(rule.subject), .rules_only = true});
  } else if (lock) {
    save_rules(ddc.config(), registry_file);
  }
  ddc.save();
  if (column != metadata_columns.end()) warn_of_reserved_name(rule.value);
}

}  // namespace

std::vector<Command> table_commands() {
  return {
      {"PREPARE",
       "[OFFLINE] [AS OF scn] {TABLE s.t | SCHEMA s} [RENAME TO s2[.t2]] [LOAD] [NODDL] [AS MIRROR [ON "
       "process, …]]",
       "Starts capturing a table, or every table of a schema. It makes the source ready at once, says "
       "what it changed there, and reports the SCN "
       "from which changes flow. A prepared schema also takes in tables made later.\n\n"
       "- `RENAME TO` gives the stage table another schema, or schema and name.\n"
       "- `LOAD` first brings the rows that exist, as `L` rows.\n"
       "- `AS OF` captures the commits from that SCN on, from Oracle or MySQL; for Oracle, 0 means the first "
       "log.\n"
       "- `NODDL` stops the table when its columns or name change, instead of following.\n"
       "- `AS MIRROR` keeps a copy of the table in place of a stage table: in every target, or in those of "
       "the applies named.\n"
       "- `OFFLINE` only saves the line; mine's next start does the rest.",
       [](Words& words) -> Action {
         bool offline = false;
         const Selection selection = parse_prepare(words, offline);
         return {[selection, offline](Session& session) {
                   offline ? prepare_offline(session, selection) : prepare(session, selection);
                 },
                 selection};
       }},
      {"UNPREPARE", "{TABLE s.t | SCHEMA s | ALL}",
       "Stops capturing. Changes committed before it are still delivered, and stage tables stay. `ALL` "
       "also stops mine and removes everything that "
       "Adit installed on the source.",
       [](Words& words) -> Action {
         const Selection selection = parse_unprepare(words);
         return {[selection](Session& session) { unprepare(session, selection); }, selection};
       }},
      {"CDCAUDIT", "{TABLE s.t | SCHEMA s} keyword value",
       "Chooses what a stage table holds. A table's rule wins over its schema's. A rule holds for every "
       "row not yet staged, and apply alters an "
       "existing stage table to match.\n\n"
       "- `{INSERT | DELETE | TRUNCATE} {YES | NO}`: whether that operation gives a row.\n"
       "- `UPDATE {YES | NO | OLD | NEW}`: both images of an update, no row, or one image.\n"
       "- `{OLDCOL_PREFIX | NEWCOL_PREFIX} {prefix | -}`: `OLD_` and `NEW_` by default.\n"
       "- `PARTITION {span | -}`: on PostgreSQL, a stage table that is made from now on has a partition "
       "for each `span` of commit SCNs, such as `10GB` of log.\n"
       "- `keyword {column | -}`: names, adds or removes a metadata column. The keywords are OPCOL, SCN, "
       "COMMIT_SCN, CHANGE_SEQ, XIDCOL, "
       "TIMESTAMP_CHANGE, TIMESTAMP_COMMIT, CHANGED, MISSING and ORIGIN; and for the audit columns, which on "
       "PostgreSQL add a trigger to the table, SID, SERIAL, CUSER, LUSER, CLIINFO, OSUSER, MACHINE, "
       "OSTERM, OSPROC, OSPROG and XIDNAME.",
       [](Words& words) -> Action {
         const AuditRule rule = parse_cdcaudit(words);
         return {[rule](Session& session) { audit(session, rule); }, rule};
       }}};
}

}  // namespace adit

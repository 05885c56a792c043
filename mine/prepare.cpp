#include "mine/prepare.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/stage_check.hpp"
#include "screen/binding.hpp"
#include "trail/status.hpp"

namespace adit {
namespace {

/// Works out, without changing anything, what the registry should become and what that asks of the source.
class Plan {
 public:
  Plan(const Config& config, Source& source, const Registry& before, const Reconciliation& request)
      : source_(source),
        request_(request),
        before_(before),
        listing_(source.list(before)),
        names_(known_names(config, listing_, before)),
        rules_(config, names_),
        registry_(before),
        same_ids_(!request.restart_above || source.is_installed_here(before)) {
    if (request.scope == TableName{}) check_lines(config);
    registry_.take_rules(rules_);
    registry_.audited = rules_.audited();
    installation_.audit_begins = before.audited.empty() && !registry_.audited.empty();
    if (!request.rules_only) choose_tables();
    for (CapturedTable& entry : registry_.tables) rescreen(entry);
    for (const CapturedTable& entry : registry_.tables) {
      const CapturedTable* earlier = before.find(entry.table.id);
      const uint32_t earlier_requests = earlier != nullptr ? earlier->load_requests : 0;
      if (entry.load_requests > earlier_requests) installation_.loaded.push_back(entry.table.id);
    }
    if (!installation_.loaded.empty()) source.require_snapshots();
  }

  const Listing& listing() const { return listing_; }
  Registry& registry() { return registry_; }
  Installation& installation() { return installation_; }

 private:
  void choose_tables() {
    std::erase_if(registry_.scope, [&](const auto& named) { return within(named.first, request_.scope); });
    for (const auto& named : rules_.scope()) {
      if (within(named.first, request_.scope)) registry_.scope.insert(named);
    }
    if (request_.restart_above) registry_.source.clear();
    for (CapturedTable& entry : registry_.tables) review(entry);
    for (const SourceTable& table : in_preparing_order(listing_.tables)) consider(table);
  }

  void check_lines(const Config& config) const {
    for (const Selection& selection : config.selections) {
      if (selection.prepare) names_.require(selection.subject, "in the source, but the DDC file prepares it");
    }
    const auto check = [&](const char* command, const Subject& subject) {
      if (!names_.find(subject))
        log::warn(fmt::format("{} names {}, which is not in the source", command, subject.text()));
    };
    for (const AuditRule& rule : config.audit_rules) check("CDCAUDIT", rule.subject);
    for (const FilterRule& rule : config.filters) check("FILTER", rule.subject);
    for (const ExclusionRule& rule : config.exclusions) {
      if (rule.exclude && !rule.column.empty()) check("EXCLUDE COLUMN", rule.subject);
    }
  }

  /// For a table that was captured before, and stays so.
  void rescreen(CapturedTable& entry) {
    const TableName& name = entry.table.prepared_as;
    if (before_.find(entry.table.id) == nullptr || !entry.active() || !within(name, request_.scope) ||
        !rules_.prepares(name)) {
      return;
    }
    const ScreenLines lines = screen_lines_of(entry.table, entry.last_name, rules_);
    if (has_lines(entry.table.screening, lines) && (!request_.reload || lines.empty())) return;
    const auto found = std::ranges::find(listing_.tables, entry.table.object, &SourceTable::object);
    // One that has been dropped may still have rows in the log.
    const bool gone = found == listing_.tables.end();
    Table shape = gone ? entry.table : source_.describe(*found, false);
    shape.prepared_as = name;
    shape.screening = entry.table.screening;
    bind_screening(shape, lines, {entry.table.screening, true},
                   gone              ? Strictness::Lenient
                   : request_.reload ? Strictness::AllLines
                                     : Strictness::NewLines);
    if (shape.screening == entry.table.screening) return;
    set_screening(entry.table, shape.screening);
    installation_.screened.push_back(entry.table.id);
  }

  void review(CapturedTable& entry) {
    const TableName& name = entry.table.prepared_as;
    if (request_.restart_above) {
      entry.until = 0;
    } else if (!entry.active() || !within(name, request_.scope)) {
      return;
    } else if (!rules_.prepares(name)) {
      installation_.removed.push_back(entry.table.id);
    } else if (request_.reload) {
      ++entry.load_requests;
      installation_.mended.push_back(entry.table.id);
    } else if (rules_.loads(name) && !entry.whole) {
      entry.load_requests = std::max(entry.load_requests, 1U);
    }
  }

  /// A renamed table is still known by the name that it was prepared under, unless another has that name.
  TableName prepared_name(const SourceTable& table) const {
    const CapturedTable* entry = entry_of(table, before_, listing_, same_ids_);
    if (entry == nullptr || entry->table.prepared_as == table.name) return table.name;
    const bool taken = std::ranges::count(listing_.tables, entry->table.prepared_as, &SourceTable::name) > 0;
    return taken ? table.name : entry->table.prepared_as;
  }

  void consider(const SourceTable& table) {
    const TableName name = prepared_name(table);
    if (!within(name, request_.scope) || !rules_.prepares(name) || registry_.captures(table.object)) return;
    if (!table.obstacle.empty()) {
      const Error refusal = refusal_of(table);
      if (registry_.scope.contains(name) && !before_.in_scope(name)) throw Error(refusal);
      if (!table.cure.empty() && !before_.in_scope(name)) log::warn(refusal.cause() + "; " + refusal.cure());
      return;
    }
    // One that appeared after its schema or name was prepared is mine's to take in, at its place in the log.
    if (before_.in_scope(name) && !request_.reload) return;
    Table described = source_.describe(table, true);
    described.prepared_as = name;
    described.rules = rules_.stage_rules(name);
    screen_newcomer(described, before_, same_ids_ ? table.object : 0, rules_, Strictness::AllLines);
    installation_.added.push_back(
        registry_.add(std::move(described), 0, request_.reload || rules_.loads(name)).table.id);
    const std::optional<Scn> as_of = rules_.as_of(name);
    if (as_of) installation_.as_of[installation_.added.back()] = *as_of;
    if (as_of && !source_.keeps_history()) {
      throw Error(Fault::BadRule, "this source gives no changes from before PREPARE, so AS OF cannot be used",
                  "leave it out, or use LOAD to bring the rows that exist");
    }
  }

  Source& source_;
  const Reconciliation& request_;
  const Registry& before_;
  Listing listing_;
  NameIndex names_;
  Rules rules_;
  Registry registry_;
  /// In a database restored from a dump, other tables have the ids that the registry knows.
  bool same_ids_;
  Installation installation_;
};

}  // namespace

NameIndex known_names(const Config& config, const Listing& listing, const Registry& registry) {
  NameIndex names = config.name_index();
  for (const std::string& schema : listing.schemas) names.add_schema(schema);
  for (const SourceTable& table : listing.tables) names.add(table.name);
  registry.add_names(names);
  return names;
}

const CapturedTable* entry_of(const SourceTable& table, const Registry& registry, const Listing& listing,
                              bool same_ids) {
  const CapturedTable* by_name = nullptr;
  for (const CapturedTable& entry : registry.tables) {
    if (!entry.active()) continue;
    if (same_ids && entry.table.object == table.object) return &entry;
    if (entry.last_name == table.name) by_name = &entry;
  }
  const bool lives_on = by_name != nullptr && same_ids &&
                        std::ranges::count(listing.tables, by_name->table.object, &SourceTable::object) > 0;
  return lives_on ? nullptr : by_name;
}

std::vector<SourceTable> in_preparing_order(std::vector<SourceTable> tables) {
  std::stable_partition(tables.begin(), tables.end(),
                        [](const SourceTable& table) { return lower(table.name.table) == table.name.table; });
  return tables;
}

Error refusal_of(const SourceTable& table) {
  return {Fault::UnsupportedTable,
          fmt::format("{} cannot be prepared: it {}", table.name.text(), table.obstacle),
          table.cure.empty() ? "name another table" : table.cure};
}

Rehearsal rehearse(const Config& config, Source& source, const Registry& before, const TableName& scope) {
  const Reconciliation request{.scope = scope};
  Plan plan(config, source, before, request);
  check_stage_tables(config.settings, plan.registry(), plan.installation().added);
  if (!plan.installation().added.empty())
    check_same_database(config.settings, plan.registry(), source, plan.listing());
  return {std::move(plan.registry()), std::move(plan.installation())};
}

Registry reconcile(const Config& config, Source& source, RegistryFile& registry_file,
                   const Reconciliation& request) {
  Registry before = registry_file.load();
  if (!request.restart_above) require_same_source(source, before);
  if (!before.is_empty() && config.selections.empty() && request.scope == TableName{}) {
    throw Error(Fault::NotConfigured,
                "the DDC file prepares no table, but capture is still installed on the source",
                "put its PREPARE lines back, or run UNPREPARE ALL");
  }
  Plan plan(config, source, before, request);
  Registry& registry = plan.registry();
  Installation& installation = plan.installation();
  check_stage_tables(config.settings, registry, installation.added);
  if ((registry == before && installation.removed.empty()) || (before.source.empty() && registry.is_empty()))
    return before;
  check_same_database(config.settings, registry, source, plan.listing());

  if (!installation.added.empty() || !installation.removed.empty() || !installation.loaded.empty() ||
      !installation.screened.empty() || registry.scope != before.scope ||
      registry.audited != before.audited || request.restart_above) {
    // The identity is in the SQL that an administrator may be asked to run, so it must last from here.
    registry_file.save(before);
    const trail::Folder folder(config.settings.data_dir(), registry.pipeline);
    installation.floor =
        request.restart_above.value_or(trail::known_progress(folder.mine_status()).commit_scn);
    installation.lock_wait = config.settings.duration("LOCK_WAIT");
    source.install(registry, installation);
    for (const CapturedTable& entry : before.tables) {
      if (!entry.active()) continue;
      const CapturedTable& latest = *registry.latest(entry.table.prepared_as);
      if (request.restart_above && !latest.active()) {
        log::warn(entry.table.prepared_as.text() + " is no longer in the source, and is not captured");
      }
      // An entry that another has replaced ends where that one begins.
      if (!request.restart_above && latest.table.id != entry.table.id)
        registry.at(entry.table.id).until = latest.from;
    }
  }
  registry_file.save(registry);
  return registry;
}

}  // namespace adit

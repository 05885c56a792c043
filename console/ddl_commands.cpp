#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/ledger.hpp"
#include "apply/mirror/tables.hpp"
#include "apply/stage_tables.hpp"
#include "base/text.hpp"
#include "channel/link.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "ddlgen/lacks.hpp"
#include "ddlgen/limits.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/statements.hpp"
#include "ddlgen/target_dialect.hpp"
#include "mine/stage_check.hpp"
#include "trail/recovery.hpp"

namespace adit {
namespace {

struct Request {
  bool create = true;
  std::string mode;
  std::string path;
  Subject subject;
  std::string dialect;
};

std::string script(const Request& request, const std::vector<Table>& tables, const TableName& scope,
                   const Dialect& dialect, const std::string& apply) {
  const std::vector<Layout> layouts = plan_layouts(tables, dialect, apply);
  std::set<std::string> schemas = {"", dialect.built_in_schema};
  std::vector<Layout> created;
  std::string text;
  const auto add = [&](const std::string& statement) { text.append(statement).append(";\n"); };
  for (size_t index = 0; index < tables.size(); ++index) {
    const Layout& layout = layouts[index];
    if (!within(layout.prepared_as, scope)) continue;
    if (!request.create) {
      add(drop_table_statement(layout, dialect));
      continue;
    }
    const bool is_mirror = mirror::is_mirror(layout);
    if (is_mirror) {
      mirror::check_limits(layout, dialect);
    } else if (const std::string doubt = check_limits(layout, tables[index].rules, dialect); !doubt.empty()) {
      log::warn(doubt);
    }
    if (schemas.insert(layout.name.schema).second) {
      const std::string statement = create_schema_statement(layout, dialect);
      statement.empty() ? log::warn(fmt::format("the schema {} must exist first; in {} it is a user",
                                                dialect.sql_name(layout.name.schema), dialect.title))
                        : add(statement);
    }
    add(is_mirror ? mirror::create_statement(layout, dialect) : create_table_statement(layout, dialect));
    created.push_back(layout);
  }
  if (const std::string lacks = describe_lacks(created, dialect); !lacks.empty()) log::warn(lacks);
  return text;
}

const Dialect& chosen_dialect(const Request& request, const Settings& settings) {
  const std::vector<std::string> applies = settings.applies();
  if (request.dialect.empty() && !applies.empty()) return dialect_of(settings.target(applies.front()));
  return Dialect::named(request.dialect.empty() ? settings.source().engine : request.dialect,
                        settings.word("ORACLE_NAME_BYTES") == "128");
}

void run_on_target(const Request& request, const std::vector<Table>& tables, const TableName& scope,
                   const Settings& settings, const std::string& apply, const std::string& pipeline) {
  if (running_process(settings, apply)) {
    if (request.create)
      return log::info(fmt::format("{} is running, and creates missing stage tables itself.", apply));
    throw Error(Fault::Process, apply + " is running", "run SHUTDOWN APPLY first");
  }
  const std::unique_ptr<Target> target = open_target(settings.target(apply));
  const Share share = Share::of(settings, apply);
  const Ledger ledger(*target, pipeline, apply, share.is_all() ? std::nullopt : std::optional(share));
  target->begin();
  StageTables stage_tables(*target, pipeline);
  mirror::Tables mirrors(*target, pipeline);
  for (const Table& table : tables) {
    if (!within(table.prepared_as, scope)) continue;
    if (!request.create) {
      if (!stage_tables.drop(table.prepared_as) && !mirrors.drop(table.prepared_as))
        log::info(fmt::format("{} has no stage table of this pipeline.", table.prepared_as.text()));
    } else if (table.rules.is_mirror_on(apply)) {
      if (const Layout* layout = mirrors.existing(table.prepared_as)) {
        log::info(fmt::format("The mirror {} exists.", target->dialect().sql_name(layout->name)));
      } else {
        if (mirrors.is_gone(table.prepared_as))
          log::warn(
              fmt::format("the new mirror will be empty until RELOAD TABLE {}", typed(table.prepared_as)));
        mirrors.provide(table, {.may_remake = true});
      }
    } else if (const Layout* layout = stage_tables.existing(table.prepared_as)) {
      log::info(fmt::format("The stage table {} exists.", target->dialect().sql_name(layout->name)));
    } else {
      stage_tables.provide(table);
    }
  }
  target->commit();
}

struct TablesInScope {
  Registry registry;
  TableName scope;
  std::vector<Table> tables;
};

TablesInScope source_tables(const Config& config, Subject& subject) {
  SourceView view(config);
  const TableName scope = view.resolve(subject);
  return {view.registry, scope, prepared_tables(config, view, scope)};
}

/// Without the source, a table has the shape that has last arrived, or else the one that it was prepared
/// with.
TablesInScope received_tables(const Config& config, const Subject& subject) {
  const Settings& settings = config.settings;
  channel::greet_and_learn(*channel::open_carrier(settings), settings, false);
  const Registry registry = RegistryFile(settings).load();
  const trail::Tail tail = trail::find_tail({settings.data_dir(), registry.pipeline});
  std::vector<Table> tables = active_tables(registry);
  for (Table& table : tables) {
    if (tail.tables.contains(table.id)) table = registry.with_current_rules(tail.tables.at(table.id));
  }
  return {registry, prepared_names(config, registry).require(subject, "among those that mine has prepared"),
          tables};
}

void run(Session& session, Request request) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  auto [registry, scope, tables] =
      settings.is_far() ? received_tables(config, request.subject) : source_tables(config, request.subject);
  const CapturedTable* former = registry.latest(scope);
  if (std::ranges::none_of(
          tables, [&wanted = scope](const Table& table) { return within(table.prepared_as, wanted); })) {
    if (request.create || former == nullptr) {
      throw Error(Fault::UnknownTable,
                  request.subject.is_table() ? scope.text() + " is not prepared" : "no table is prepared",
                  "run PREPARE first");
    }
    tables.push_back(former->table);
  }
  const std::vector<std::string> applies = settings.applies();
  if (request.mode == "RUN") {
    if (applies.empty()) settings.target("APPLY");
    RegistryFile registry_file(settings);
    const std::optional<FileLock> lock =
        settings.is_far() ? std::nullopt : std::optional(registry_file.lock());
    const std::string pipeline = lock ? save_rules(config, registry_file).pipeline : registry.pipeline;
    for (const std::string& apply : applies) run_on_target(request, tables, scope, settings, apply, pipeline);
    return;
  }
  const std::string text = script(request, tables, scope, chosen_dialect(request, settings),
                                  applies.empty() ? "APPLY" : applies.front());
  session.report().put("sql", text);
  if (request.mode == "PRINT") return session.report().print(text);
  const Path path = (settings.ddc_file().parent_path() / request.path).lexically_normal();
  // Checked by content, so that a slip never overwrites a database or the DDC file.
  if (const std::optional<File> present = File::open_if_present(path)) {
    std::string start;
    present->read_at(0, 16, start);
    if (path == settings.ddc_file() || start.starts_with("SQLite format"))
      throw Error(Fault::File, path.string() + " is not a script", "name another file");
  }
  replace_file(path, text);
  log::info(fmt::format("Wrote {}.", path.string()));
}

Action parse(Words& words) {
  Request request{words.choose({"CREATE", "DROP"}) == "CREATE", words.choose({"PRINT", "RUN", "FILE"})};
  if (request.mode == "FILE") request.path = words.value("the file's path");
  if (!words.accept("ALL")) request.subject = words.table();
  if (request.mode != "RUN" && words.accept("FOR"))
    request.dialect = Dialect::named(words.value("a dialect")).name;
  return {[request](Session& session) { run(session, request); }};
}

}  // namespace

std::vector<Command> ddl_commands() {
  return {{"DDL", "{CREATE | DROP} {PRINT | RUN | FILE path} {s.t | ALL} [FOR dialect]",
           "Prints, runs or saves the statements that create or drop stage tables and mirrors. Apply creates "
           "a missing "
           "stage table itself, with these very "
           "statements, and adopts one that was made from them. The dialect is POSTGRESQL, SQLITE, MYSQL, "
           "ORACLE, SQLSERVER, SNOWFLAKE or DUCKDB, and needs no target. It is by "
           "default the target's, or without a target "
           "the source's. `DROP RUN` drops only this pipeline's stage tables, with their rows.",
           parse}};
}

}  // namespace adit

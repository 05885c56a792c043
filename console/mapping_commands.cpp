#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "ddlgen/mirror/layout.hpp"
#include "ddlgen/statements.hpp"
#include "ddlgen/target_dialect.hpp"
#include "mine/health.hpp"
#include "mine/stage_check.hpp"
#include "screen/binding.hpp"

/// Commands that show what the source has and what a mapping would make of it. None changes anything.
namespace adit {
namespace {

void list_source_tables(Session& session) {
  const Config config = session.config();
  SourceView view(config);
  const Rules rules(config, view.names);
  std::vector<SourceTable> tables = view.listing.tables;
  std::erase_if(tables, [](const SourceTable& table) {
    return table.made_by_adit || (!table.obstacle.empty() && table.cure.empty());
  });
  std::ranges::sort(tables, std::less(), &SourceTable::name);
  Report& report = session.report();
  report.put("tables", Json::array());
  for (const SourceTable& table : tables) {
    const CapturedTable* entry = entry_of(table, view.registry, view.listing);
    const bool prepared =
        table.obstacle.empty() && rules.prepares(entry != nullptr ? entry->table.prepared_as : table.name);
    const std::string remark = !table.obstacle.empty() ? ": it " + table.obstacle
                               : prepared              ? ": prepared"
                                                       : "";
    report.row("tables",
               {{"schema", table.name.schema},
                {"table", table.name.table},
                {"typed", typed(table.name)},
                {"prepared", prepared},
                {"obstacle", table.obstacle}},
               typed(table.name) + remark);
  }
  report.print(fmt::format("{} {} listed.\n", tables.size(), tables.size() == 1 ? "table" : "tables"));
}

const SourceTable& mappable_table(const SourceView& view, const TableName& name) {
  const SourceTable* found = view.find(name);
  if (found == nullptr)
    throw Error(Fault::UnknownTable, name.text() + " is no longer in the source",
                "LIST TABLES shows what is");
  if (!found->obstacle.empty()) throw refusal_of(*found);
  return *found;
}

/// The value of each keyword of CDCAUDIT, empty for `-`.
Json audit_values(const Table& table) {
  const StageRules& rules = table.rules;
  constexpr std::array images = {"NO", "OLD", "NEW", "YES"};
  Json values = {
      {"INSERT", rules.inserts ? "YES" : "NO"}, {"UPDATE", images.at(static_cast<size_t>(rules.updates))},
      {"DELETE", rules.deletes ? "YES" : "NO"}, {"TRUNCATE", rules.truncations ? "YES" : "NO"},
      {"OLDCOL_PREFIX", rules.old_prefix},      {"NEWCOL_PREFIX", rules.new_prefix}};
  for (const MetadataColumn& column : metadata_columns)
    values[std::string(column.keyword)] = rules.name_of(column, table.values_can_lack);
  return values;
}

Json metadata_json() {
  Json columns = Json::array();
  for (const MetadataColumn& column : metadata_columns) {
    columns.push_back({{"keyword", column.keyword},
                       {"default_name", column.default_name},
                       {"required", column.presence == MetadataColumn::Presence::Always},
                       {"audit", is_audit(column.metadata)}});
  }
  return columns;
}

void describe_columns(Report& report, const Table& table) {
  const Dialect& dialect = Dialect::named(table.engine);
  report.put("columns", Json::array());
  for (const Column& column : table.columns) {
    const std::string name = typed({"", column.name});
    const std::string type = column.type.native.empty() ? dialect.type_name(column.type) : column.type.native;
    report.row("columns",
               {{"name", column.name},
                {"typed", name},
                {"type", type},
                {"key", column.key},
                {"excluded", column.excluded}},
               fmt::format("  {}{}{}{}", name, type.empty() ? "" : " " + type, column.key ? ", key" : "",
                           column.excluded ? ", excluded" : ""));
  }
}

void describe_queues(Report& report, const Config& config, const NameIndex& names, const Table& table) {
  report.put("queues", Json::array());
  for (const Publication& publication : config.publications) {
    if (names.find(publication.subject) != table.prepared_as) continue;
    Json columns = Json::array();
    for (const Name& name : publication.columns) {
      const Column* column = find_named_column(table, name);
      columns.push_back(column != nullptr ? typed({"", column->name}) : spelled(name));
    }
    report.row("queues",
               {{"url", publication.url.shown},
                {"format", publication.format},
                {"delimiter", replace_all(publication.delimiter, "\t", "\\t")},
                {"columns", columns}},
               publication.command(typed_value(publication.url.shown)));
  }
}

void describe_table(Session& session, Subject subject) {
  const Config config = session.config();
  SourceView view(config);
  const TableName name = view.resolve(subject);
  const SourceTable& found = mappable_table(view, name);
  const Rules rules(config, view.names);
  Table table = view.source->describe(found, false);
  table.prepared_as = name;
  table.rules = rules.stage_rules(name);
  screen_newcomer(table, view.registry, found.object, rules, Strictness::Lenient);

  Report& report = session.report();
  report.print(fmt::format("{} is {}.\n", typed(name),
                           rules.prepares(name)   ? "prepared"
                           : rules.excludes(name) ? "excluded"
                                                  : "not prepared"));
  describe_columns(report, table);
  const std::map<std::string, std::string> filters = screen_lines_of(table, table.name, rules).filters;
  for (const auto& [operation, condition] : filters)
    report.print(fmt::format("Filter for {}: {}\n", operation, condition));
  const Json values = audit_values(table);
  const Json defaults = audit_values({.values_can_lack = table.values_can_lack});
  for (const auto& [keyword, value] : values.items()) {
    if (value != defaults[keyword])
      report.print(text_of(AuditRule{subject, keyword, value.get<std::string>()}) + "\n");
  }
  describe_queues(report, config, view.names, table);
  report.put("schema", name.schema);
  report.put("table", name.table);
  report.put("typed", typed(name));
  report.put("prepared", rules.prepares(name));
  report.put("excluded", rules.excludes(name));
  report.put("rename", {{"schema", table.rules.schema}, {"table", table.rules.table}});
  report.put("noddl", !table.rules.follows_ddl);
  report.put("filters", filters);
  report.put("cdcaudit", values);
  report.put("metadata", metadata_json());
}

/// A table among the prepared ones, with the stage table that a new target would give it.
struct PlannedStage {
  Table table;
  Layout layout;
  std::set<TableName> other_names;
};

std::optional<PlannedStage> planned_stage(const Config& config, SourceView& view, const TableName& name,
                                          const Dialect& dialect) {
  const std::vector<Table> tables = prepared_tables(config, view, name);
  const auto own = std::ranges::find(tables, name, &Table::prepared_as);
  if (own == tables.end()) return std::nullopt;
  const std::vector<std::string> applies = config.settings.applies();
  const std::vector<Layout> layouts =
      plan_layouts(tables, dialect, applies.empty() ? "APPLY" : applies.front());
  PlannedStage stage{*own, layouts[own - tables.begin()]};
  for (const Layout& layout : layouts) {
    if (layout.prepared_as != name) stage.other_names.insert(layout.name);
  }
  return stage;
}

std::string script_of(const std::vector<std::string>& statements) {
  std::string text;
  for (const std::string& statement : statements) text.append(statement).append(";\n");
  return text;
}

std::string alterations(const Layout& before, const PlannedStage& stage, const Dialect& dialect) {
  const Layout after = lay_out(stage.table, dialect, &before, stage.other_names);
  std::set<std::string> present;
  for (const StageColumn& column : before.columns) present.insert(column.name);
  return script_of(rename_statements(before, after, dialect, dialect.has_schemas ? "public" : "")) +
         script_of(alter_statements(before, after, dialect, present));
}

void check_published_columns(const Table& table, const std::vector<Directive>& directives) {
  for (const Directive& directive : directives) {
    const auto* publication = std::get_if<Publication>(&directive);
    if (publication == nullptr) continue;
    for (const Name& name : publication->columns) {
      const Column* column = find_named_column(table, name);
      if (column == nullptr) throw unknown_column(table, name, "COLUMNS", "check the name");
      if (column->excluded)
        throw Error(Fault::BadRule, column->name + " is excluded", "leave it out of COLUMNS, or include it");
    }
  }
}

/// The first target's, or the source's. A target's URL may need an environment that only its apply has.
const Dialect& preview_dialect(const Settings& settings) {
  for (const std::string& apply : settings.applies()) {
    try {
      return dialect_of(settings.target(apply));
    } catch (const Error& error) {
      if (error.fault() != Fault::BadSetting) throw;
      log::warn(fmt::format("the DDL may not be that of {}: {}", apply, error.cause()));
    }
  }
  return Dialect::named(settings.source().engine);
}

void preview_table(Session& session, Subject subject, const std::vector<Directive>& directives) {
  DdcFile ddc = session.ddc();
  const Config present = ddc.config();
  const Dialect& dialect = preview_dialect(present.settings);
  SourceView view(present);
  const TableName name = view.resolve(subject);
  mappable_table(view, name);
  for (const Directive& directive : directives) {
    std::visit(
        [&](const auto& rule) {
          if constexpr (requires { ddc.put(rule, view.names); }) ddc.put(rule, view.names);
        },
        directive);
    // CDCAUDIT refuses a contradiction even if a later command would end it.
    if (std::holds_alternative<AuditRule>(directive)) Rules(ddc.config(), view.names).stage_rules(name);
  }
  const Config config = ddc.config();
  rehearse(config, *view.source, view.registry, name);

  std::string create;
  std::string alter;
  if (const std::optional<PlannedStage> stage = planned_stage(config, view, name, dialect)) {
    check_published_columns(stage->table, directives);
    const std::string& schema = stage->layout.name.schema;
    if (!schema.empty() && schema != "public")
      create = script_of({create_schema_statement(stage->layout, dialect)});
    const bool is_mirror = mirror::is_mirror(stage->layout);
    create +=
        script_of({(is_mirror ? mirror::create_statement : create_table_statement)(stage->layout, dialect)});
    const std::optional<PlannedStage> before = planned_stage(present, view, name, dialect);
    if (before && !is_mirror && !mirror::is_mirror(before->layout))
      alter = alterations(before->layout, *stage, dialect);
  } else {
    log::info(name.text() + " would not be prepared.");
  }
  Report& report = session.report();
  report.put("dialect", dialect.name);
  report.put("sql", create);
  report.put("alter_sql", alter);
  report.print(create + (alter.empty() ? "" : "-- If the stage table exists already:\n" + alter));
}

Action parse_preview(Words& words) {
  const Subject subject = words.table();
  std::vector<Directive> directives;
  while (!words.done()) directives.push_back(parse_mapping_line(words.value("a command")));
  return {[subject, directives](Session& session) { preview_table(session, subject, directives); }};
}

void list_retained(Session& session) {
  const Settings settings = session.config().settings;
  const Registry registry = RegistryFile(settings).load();
  const RetainedLog log = registry.source.empty() ? RetainedLog{} : retained_log(settings.source(), registry);
  const auto number = [](const std::optional<uint64_t>& count) { return count ? Json(*count) : Json(); };
  Report& report = session.report();
  report.put("retained", {{"bytes", number(log.bytes)},
                          {"unmined_bytes", number(log.unmined_bytes)},
                          {"room_bytes", number(log.room_bytes)},
                          {"rows", number(log.rows)}});
  std::string text = "The source keeps ";
  text += log.bytes  ? size_text(*log.bytes) + " of log"
          : log.rows ? fmt::format("{} {} in its journal", *log.rows, *log.rows == 1 ? "row" : "rows")
                     : "nothing";
  if (log.unmined_bytes) text += ", of which " + size_text(*log.unmined_bytes) + " is not mined yet";
  if (log.room_bytes) text += "; the slot is lost after another " + size_text(*log.room_bytes);
  report.print(text + ".\n");
}

}  // namespace

Directive parse_mapping_line(const std::string& line) {
  if (line.find_first_of("\r\n") != std::string::npos)
    throw Error(Fault::Syntax, "a command has a line break", "give each command by itself");
  const std::vector<std::string> allowed = {
      "PREPARE TABLE",  "UNPREPARE TABLE", "CDCAUDIT TABLE", "FILTER TABLE",  "EXCLUDE COLUMN",
      "INCLUDE COLUMN", "EXCLUDE TABLE",   "INCLUDE TABLE",  "PUBLISH TABLE", "UNPUBLISH TABLE"};
  Words start(line);
  std::string name = upper(start.raw("a command"));
  name += " " + upper(start.peek());
  if (std::ranges::count(allowed, name) == 0)
    throw Error(Fault::Syntax, "a command is not one that maps a table", "use " + join(allowed, ", "));
  Words words(line);
  return parse_command(words).directive;
}

std::vector<Command> mapping_commands() {
  return {
      {"LIST TABLES", "",
       "Prints the source's tables, and for each whether it is prepared, or why it cannot be.",
       [](Words&) -> Action { return {list_source_tables}; }},
      {"LIST RETAINED", "", "Prints how much log the source keeps for this pipeline.",
       [](Words&) -> Action { return {list_retained}; }},
      {"DESCRIBE", "s.t",
       "Prints a source table's columns with their types, and the rules that the DDC file has for it.",
       [](Words& words) -> Action {
         return {[subject = words.table()](Session& session) { describe_table(session, subject); }};
       }},
      {"PREVIEW", "s.t ['command' ...]",
       "Prints the DDL that a table's stage table would have after those commands, and changes nothing. "
       "Each command stands in single quotes, and is one that maps a single table, such as PREPARE TABLE, "
       "CDCAUDIT TABLE or EXCLUDE COLUMN.",
       parse_preview}};
}

}  // namespace adit

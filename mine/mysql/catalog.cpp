#include "mine/mysql/catalog.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "mine/mysql/shapes.hpp"

namespace adit::mysql {
namespace {

std::string names_table(const TableName& name) {
  return fmt::format("table_schema = {} AND table_name = {}", enquote(name.schema, '\''),
                     enquote(name.table, '\''));
}

int64_t catalog_number(const std::string& text) {
  return to_integer(text).value_or(0);
}

}  // namespace

const std::string Catalog::own_schemas = "('mysql', 'sys', 'information_schema', 'performance_schema')";

std::string quoted_table(const TableName& name) {
  return enquote(name.schema, '`') + "." + enquote(name.table, '`');
}

SourceTable assess_table(const TableName& name, std::string_view kind, std::string_view engine,
                         bool made_by_adit) {
  static const std::set<std::string> logged_whole = {"innodb", "myisam", "aria"};
  if (made_by_adit) return {name, 0, "is a table that Adit made", "", true};
  if (kind == "VIEW") return {name, 0, "is a view, which has no changes of its own"};
  if (kind == "SYSTEM VERSIONED") {
    return {name, 0, "is system-versioned, so the binary log mixes its history with its changes",
            fmt::format("run ALTER TABLE {} DROP SYSTEM VERSIONING, which deletes that history",
                        quoted_table(name))};
  }
  if (kind != "BASE TABLE") return {name, 0, "is a " + lower(kind)};
  if (engine.empty() || logged_whole.contains(lower(engine))) return {name};
  return {name, 0,
          fmt::format("has the engine {}, whose rows can change with no trace in the binary log", engine),
          fmt::format("run ALTER TABLE {} ENGINE = InnoDB", quoted_table(name))};
}

Catalog::Catalog(const DatabaseUrl& url)
    : Connection(url),
      folds_names_(value("SELECT @@lower_case_table_names") != "0"),
      finder_([this](uint32_t collation) -> binlog::Charset& { return charset(collation); }) {
  execute("SET lock_wait_timeout = 1");
}

std::string Catalog::fingerprint() {
  return is_mariadb() ? "mariadb " + value("SELECT @@server_id") : "mysql " + value("SELECT @@server_uuid");
}

std::string Catalog::setting(const std::string& name) {
  const Rows rows = query("SHOW GLOBAL VARIABLES WHERE variable_name = " + enquote(name, '\''));
  return rows.empty() ? "" : rows.front().at(1);
}

std::string Catalog::account() {
  const std::string user = value("SELECT CURRENT_USER()");
  const size_t at = user.rfind('@');
  return enquote(user.substr(0, at), '`') + "@" + enquote(user.substr(at + 1), '`');
}

LogStatus Catalog::log_status() {
  const Rows rows =
      query(!is_mariadb() && version() >= 80200 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
  if (rows.empty()) throw gap("the source's binary log has been turned off");
  const std::vector<std::string>& row = rows.front();
  return {row[0].substr(0, row[0].rfind('.') + 1),
          binlog::position_of(binlog::file_number(row[0]), catalog_number(row[1])), row[2], row[3]};
}

std::map<int64_t, int64_t> Catalog::log_files() {
  std::map<int64_t, int64_t> files;
  for (const auto& row : query("SHOW BINARY LOGS"))
    files[binlog::file_number(row[0])] = catalog_number(row[1]);
  return files;
}

void Catalog::require_position(int64_t position) {
  if (position > log_status().end) {
    throw gap(fmt::format(
        "the binary log ends before SCN {}, where the trail ends: it was reset, or the source was "
        "restored from a backup",
        position));
  }
  const std::map<int64_t, int64_t> files = log_files();
  const auto file = files.find(position / binlog::file_span);
  if (file == files.end()) {
    throw gap(fmt::format("file {} of the binary log, in which the trail ends at SCN {}, has been purged",
                          position / binlog::file_span, position));
  }
  if (position % binlog::file_span > file->second) {
    throw gap(
        fmt::format("file {} of the binary log ends before SCN {}, where the trail ends: the source lost "
                    "commits in a crash, or was restored from a backup",
                    file->first, position));
  }
}

std::vector<std::string> Catalog::schemas() {
  std::vector<std::string> names;
  for (const auto& row :
       query("SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN " + own_schemas))
    names.push_back(folded(row[0]));
  return names;
}

std::vector<ListedTable> Catalog::tables_where(const std::string& condition) {
  std::map<TableName, ListedTable> sorted;
  for (const auto& row :
       query("SELECT table_schema, table_name, table_type, engine, table_comment, table_rows "
             "FROM information_schema.tables WHERE " +
             condition)) {
    const TableName name{folded(row[0]), folded(row[1])};
    sorted[name] = {assess_table(name, row[2], row[3], row[4] == binlog::adit_comment), row[3] == "InnoDB",
                    static_cast<uint64_t>(catalog_number(row[5]))};
  }
  std::vector<ListedTable> tables;
  tables.reserve(sorted.size());
  for (auto& entry : sorted) tables.push_back(std::move(entry.second));
  return tables;
}

std::optional<ListedTable> Catalog::table(const TableName& name) {
  for (ListedTable& found : tables_where(names_table(name))) {
    if (found.table.name == name) return std::move(found);
  }
  return std::nullopt;
}

std::vector<Column> Catalog::columns(const TableName& name) {
  std::vector<Column> columns;
  for (const auto& row :
       query(fmt::format("SELECT column_name, column_type, column_key, is_nullable, extra FROM "
                         "information_schema.columns WHERE {} ORDER BY ordinal_position",
                         names_table(name)))) {
    const bool numbers = row[4].find("auto_increment") != std::string::npos;
    columns.push_back(
        {.name = row[0],
         .type = binlog::parse_type(row[1]),
         .key = row[2] == "PRI",
         .source_type = (row[3] == "NO" ? binlog::never_null : 0) | (numbers ? binlog::self_numbering : 0)});
  }
  return columns;
}

bool Catalog::has_cascade(const TableName& name) {
  // MariaDB's information_schema hides foreign keys from a user who may only read.
  const std::string definition = query("SHOW CREATE TABLE " + quoted_table(name)).at(0).at(1);
  for (binlog::Lexer lexer(definition, binlog::ansi_quotes_mode); !lexer.done();) {
    if (!lexer.accept({"on", "delete"}) && !lexer.accept({"on", "update"})) {
      lexer.take();
    } else if (lexer.peek().is_any({"cascade", "set"})) {
      return true;
    }
  }
  return false;
}

std::string Catalog::folded(std::string_view name) const {
  return folds_names_ ? lower(name) : std::string(name);
}

binlog::Statement Catalog::statement_of(const binlog::Event& query, uint64_t* sql_mode) {
  std::string scratch;
  const binlog::Query parsed = binlog::parse_query(query, scratch);
  if (sql_mode != nullptr) *sql_mode = parsed.sql_mode;
  const uint32_t collation = parsed.collation == 0 ? binlog::binary_collation : parsed.collation;
  return binlog::parse_statement(charset(collation).statement(parsed.text),
                                 {std::string(parsed.schema), parsed.sql_mode, is_mariadb(), folds_names_});
}

binlog::Charset& Catalog::charset(uint32_t collation) {
  if (const auto found = collations_.find(collation); found != collations_.end()) return *found->second;
  // From 10.10, MariaDB has collations that serve several character sets, with an id in each.
  const Rows rows = query(fmt::format(
      "SELECT character_set_name, maxlen FROM information_schema.character_sets JOIN information_schema.{} "
      "USING (character_set_name) WHERE id = {}",
      is_mariadb() && version() >= 101001 ? "collation_character_set_applicability" : "collations",
      collation));
  if (rows.empty())
    throw_malformed(fmt::format("the binary log names the collation {}, which the server lacks", collation));
  const std::string& name = rows.front()[0];
  const auto teacher = [this, name](std::string_view prefix) { return characters_after(name, prefix); };
  binlog::Charset& made =
      charsets_.try_emplace(name, name, static_cast<int>(catalog_number(rows.front()[1])), teacher)
          .first->second;
  return *(collations_[collation] = &made);
}

std::vector<std::string> Catalog::characters_after(const std::string& charset, std::string_view prefix) {
  std::string start;
  for (const char byte : prefix) start += fmt::format("{}, ", static_cast<uint8_t>(byte));
  std::vector<std::string> values;
  values.reserve(256);
  for (int byte = 0; byte < 256; ++byte)
    values.push_back(fmt::format("CONVERT(CHAR({}{} USING {}) USING utf8mb4)", start, byte, charset));
  std::vector<std::string> characters = query("SELECT " + join(values, ", ")).at(0);
  for (size_t byte = 0; byte < characters.size(); ++byte) {
    // The server puts a question mark for what it cannot convert.
    const bool is_itself = prefix.empty() && byte == '?';
    if (!is_itself && characters[byte].starts_with('?')) characters[byte].clear();
  }
  return characters;
}

}  // namespace adit::mysql

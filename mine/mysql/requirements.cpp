#include "mine/mysql/requirements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "mine/mysql/dump.hpp"

namespace adit::mysql {
namespace {

/// What is lacking, and what supplies it.
struct Wants {
  std::vector<std::string> causes;
  std::vector<std::string> statements;
  /// For the server's option file.
  std::vector<std::string> options;
  bool restart = false;

  void throw_if_any() {
    if (causes.empty()) return;
    causes.resize(std::min<size_t>(causes.size(), 5));
    std::string cure = "have an administrator";
    if (!statements.empty())
      cure += fmt::format(" run this:\n  {};\n{}", join(statements, ";\n  "), options.empty() ? "" : "and");
    if (!options.empty()) {
      cure += fmt::format(" put this under [mysqld] in the server's option file:\n  {}\nand {}, ",
                          join(options, "\n  "),
                          restart ? "restart the server" : "have the application connect anew");
    }
    throw Error(Fault::NeedsAdministrator, join(causes, ", and "), cure + "then try again");
  }
};

/// False if the server refuses it for want of a right.
bool is_allowed(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::NeedsAdministrator) throw;
    return false;
  }
}

void want_settings(Catalog& catalog, Wants& wants) {
  for (const auto& [name, wanted] :
       {std::pair("binlog_format", "ROW"), std::pair("binlog_row_image", "FULL"),
        std::pair("binlog_row_metadata", "FULL"), std::pair("binlog_row_value_options", "")}) {
    const std::string value = catalog.setting(name);
    if (value == wanted || value.empty()) continue;
    wants.causes.push_back(
        fmt::format("{} is {}, and must be {}", name, value, *wanted == '\0' ? "empty" : wanted));
    wants.statements.push_back(fmt::format("SET GLOBAL {} = '{}'", name, wanted));
    wants.options.push_back(fmt::format("{} = \"{}\"", name, wanted));
  }
  if (catalog.setting("log_bin") != "ON") {
    wants.causes.emplace_back("the binary log is off");
    wants.options.emplace_back("log_bin = binlog");
    wants.restart = true;
  }
  bool is_replica = false;
  is_allowed([&] {
    is_replica =
        !catalog.query(catalog.is_mariadb() ? "SHOW ALL SLAVES STATUS" : "SHOW REPLICA STATUS").empty();
  });
  const char* const updates =
      catalog.setting("log_slave_updates").empty() ? "log_replica_updates" : "log_slave_updates";
  if (!is_replica || catalog.setting(updates) != "OFF") return;
  wants.causes.emplace_back("the server is a replica, and does not log what it replicates");
  wants.options.push_back(fmt::format("{} = ON", updates));
  wants.restart = true;
}

bool is_listed(const std::string& list, const std::string& schema) {
  return ("," + list + ",").find("," + schema + ",") != std::string::npos;
}

bool has_global_right(const Connection::Rows& grants, const std::string& right) {
  return std::ranges::any_of(grants, [&](const auto& row) {
    const size_t end = row[0].find(" ON *.* ");
    const std::string rights = end == std::string::npos ? "" : row[0].substr(0, end);
    return rights.find(right) != std::string::npos || rights.find("ALL PRIVILEGES") != std::string::npos;
  });
}

}  // namespace

SourcePosition require_binlog(Catalog& catalog) {
  if (catalog.version() < (catalog.is_mariadb() ? 100501 : 80022)) {
    throw Error(Fault::NeedsAdministrator,
                fmt::format("{} has version {}", catalog.url().shown, catalog.setting("version")),
                "upgrade it to MariaDB 10.5 or MySQL 8.0.22, or later");
  }
  Wants wants;
  want_settings(catalog, wants);
  SourcePosition end;
  const auto read_end = [&] {
    end.log = catalog.log_status().end;
    end.detail = file_stamp_of(LogReader(catalog, end.log).next_due());
  };
  if (!wants.restart && !is_allowed(read_end)) {
    wants.causes.push_back(catalog.account() + " may not read the binary log");
    wants.statements.push_back("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + catalog.account());
  }
  wants.throw_if_any();
  return end;
}

void require_logged_schemas(Catalog& catalog, const Registry& registry) {
  const LogStatus status = catalog.log_status();
  for (const auto& [name, prepared] : registry.scope) {
    if (!prepared ||
        (status.only.empty() ? !is_listed(status.ignored, name.schema) : is_listed(status.only, name.schema)))
      continue;
    const char* const option = status.only.empty() ? "binlog_ignore_db" : "binlog_do_db";
    throw Error(
        Fault::NeedsAdministrator,
        fmt::format("{} keeps the schema {} out of the binary log", option, name.schema),
        fmt::format("have an administrator take {} out of the server's option file, and restart the server",
                    option));
  }
}

void require_load_rights(Catalog& catalog, const Registry& registry, const std::vector<TableId>& loaded) {
  if (loaded.empty()) return;
  Wants wants;
  const std::string account = catalog.account();
  const Connection::Rows grants = catalog.query("SHOW GRANTS");
  const auto want = [&](const std::string& cause, const std::string& grant) {
    wants.causes.push_back(fmt::format("{} may not {}", account, cause));
    wants.statements.push_back(fmt::format("GRANT {} TO {}", grant, account));
  };
  if (!has_global_right(grants, "PROCESS")) want("see whether a load holds up others", "PROCESS ON *.*");
  if (!catalog.is_mariadb() && !has_global_right(grants, "RELOAD"))
    want("take a snapshot for a load", "RELOAD ON *.*");
  for (const TableId id : loaded) {
    const TableName& name = registry.find(id)->last_name;
    try {
      if (!is_allowed([&] { catalog.execute(fmt::format("SELECT * FROM {} LIMIT 0", quoted_table(name))); }))
        want("read " + name.text(), "SELECT ON " + quoted_table(name));
    } catch (const Error& error) {
      // It is locked, or has been renamed. The server checks the right first.
      if (error.fault() != Fault::Busy && error.fault() != Fault::Statement) throw;
    }
  }
  wants.throw_if_any();
}

std::vector<TableName> cascading_among(Catalog& catalog, const Registry& registry,
                                       const std::vector<TableId>& ids) {
  std::vector<TableName> cascading;
  // From 9.6, MySQL runs cascades above the engine, where they are logged.
  if (ids.empty() || catalog.setting("innodb_native_foreign_keys") == "OFF") return cascading;
  for (const TableId id : ids) {
    const TableName& name = registry.find(id)->last_name;
    try {
      if (catalog.has_cascade(name)) cascading.push_back(name);
    } catch (const Error& error) {
      // Otherwise it is locked, or has been dropped or renamed since mine last saw it.
      if (error.fault() == Fault::Unreachable) throw;
    }
  }
  return cascading;
}

}  // namespace adit::mysql

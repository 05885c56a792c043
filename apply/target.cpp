#include "apply/target.hpp"

#include "apply/mysql/health.hpp"
#include "apply/mysql/target.hpp"
#include "apply/odbc/target.hpp"
#include "apply/postgresql/health.hpp"
#include "apply/postgresql/target.hpp"
#include "apply/sqlite/health.hpp"
#include "apply/sqlite/target.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

struct TargetEngine {
  std::unique_ptr<Target> (*make)(const DatabaseUrl&);
  std::unique_ptr<Target> (*check)(const DatabaseUrl&, const TargetCheckup&, Findings&);
};

const TargetEngine& engine_of(const DatabaseUrl& url) {
  static const std::map<std::string, TargetEngine> engines = {
      {"odbc", {odbc::make_target, odbc::check_target}},
      {"mysql", {mysql::make_target, mysql::check_target}},
      {"postgresql", {postgresql::make_target, postgresql::check_target}},
      {"sqlite", {sqlite::make_target, sqlite::check_target}},
  };
  return engines.at(url.engine);
}

}  // namespace

std::unique_ptr<Target> open_target(const DatabaseUrl& url) {
  return engine_of(url).make(url);
}

std::unique_ptr<Target> check_target(const DatabaseUrl& url, const TargetCheckup& checkup,
                                     Findings& findings) {
  return engine_of(url).check(url, checkup, findings);
}

bool Target::commit_with(const std::string& update, const std::vector<std::string>& values) {
  if (execute(update, values) != 1) return false;
  commit();
  return true;
}

std::string column_list(const Layout& layout, const Dialect& dialect) {
  std::vector<std::string> names;
  for (const StageColumn& column : layout.columns) {
    if (column.live) names.push_back(dialect.sql_name(column.name));
  }
  return join(names, ", ");
}

}  // namespace adit

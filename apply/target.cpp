#include "apply/target.hpp"

#include "apply/postgresql/target.hpp"
#include "apply/sqlite/target.hpp"
#include "base/text.hpp"

namespace adit {

std::unique_ptr<Target> open_target(const DatabaseUrl& url) {
  static const std::map<std::string, std::unique_ptr<Target> (*)(const DatabaseUrl&)> engines = {
      {"postgresql", postgresql::make_target},
      {"sqlite", sqlite::make_target},
  };
  return engines.at(url.engine)(url);
}

std::string column_list(const Layout& layout, const Dialect& dialect) {
  std::vector<std::string> names;
  for (const StageColumn& column : layout.columns) {
    if (column.live) names.push_back(dialect.sql_name(column.name));
  }
  return join(names, ", ");
}

}  // namespace adit

#include "mine/source.hpp"

#include "mine/postgresql/source.hpp"
#include "mine/sqlite/source.hpp"

namespace adit {

void require_same_source(Source& source, const Registry& registry) {
  if (registry.source.empty() || source.is_installed_here(registry)) return;
  throw Error(Fault::Gap,
              "gap: MINE_DATABASE is not the database on which this pipeline's tables were prepared, or it "
              "was replaced or restored from a backup",
              "set it back, or run RELOAD ALL to go on with this one");
}

std::unique_ptr<Source> open_source(const DatabaseUrl& url) {
  static const std::map<std::string, std::unique_ptr<Source> (*)(const DatabaseUrl&)> engines = {
      {"postgresql", postgresql::make_source},
      {"sqlite", sqlite::make_source},
  };
  std::unique_ptr<Source> source = engines.at(url.engine)(url);
  source->connect();
  return source;
}

}  // namespace adit

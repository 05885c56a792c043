#include "mine/source.hpp"

#include "mine/mysql/health.hpp"
#include "mine/mysql/source.hpp"
#include "mine/oracle/source.hpp"
#include "mine/oracle/survey.hpp"
#include "mine/postgresql/health.hpp"
#include "mine/postgresql/source.hpp"
#include "mine/sqlite/health.hpp"
#include "mine/sqlite/source.hpp"

namespace adit {
namespace {

struct SourceEngine {
  std::unique_ptr<Source> (*make)(const DatabaseUrl&);
  void (*check)(const DatabaseUrl&, const SourceCheckup&, Findings&);
  RetainedLog (*retained)(const DatabaseUrl&, const Registry&);
};

const SourceEngine& engine_of(const DatabaseUrl& url) {
  static const std::map<std::string, SourceEngine> engines = {
      {"mysql", {mysql::make_source, mysql::check_source, mysql::retained_log}},
      {"oracle", {oracle::make_source, oracle::check_source, oracle::retained_log}},
      {"postgresql", {postgresql::make_source, postgresql::check_source, postgresql::retained_log}},
      {"sqlite", {sqlite::make_source, sqlite::check_source, sqlite::retained_log}},
  };
  return engines.at(url.engine);
}

}  // namespace

int64_t Source::execute_local(const Registry& /*registry*/, const std::string& /*sql*/) {
  throw Error(Fault::NotConfigured, "Adit only reads this kind of source, and cannot run a statement on it",
              "run it with the database's own client; its changes are then captured");
}

void require_same_source(Source& source, const Registry& registry) {
  if (registry.source.empty() || source.is_installed_here(registry)) return;
  throw Error(Fault::Gap,
              "gap: MINE_DATABASE is not the database on which this pipeline's tables were prepared, or it "
              "was replaced or restored from a backup",
              "set it back, or run RELOAD ALL to go on with this one");
}

std::unique_ptr<Source> open_source(const DatabaseUrl& url) {
  std::unique_ptr<Source> source = engine_of(url).make(url);
  source->connect();
  return source;
}

void check_source(const DatabaseUrl& url, const SourceCheckup& checkup, Findings& findings) {
  engine_of(url).check(url, checkup, findings);
}

RetainedLog retained_log(const DatabaseUrl& url, const Registry& registry) {
  return engine_of(url).retained(url, registry);
}

}  // namespace adit

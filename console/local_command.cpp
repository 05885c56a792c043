#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "console/commands.hpp"
#include "console/session.hpp"
#include "mine/source.hpp"

namespace adit {
namespace {

void run_local(Session& session, const std::string& sql) {
  const Settings settings = session.config().settings;
  const std::unique_ptr<Source> source = open_source(settings.source());
  const Registry registry = RegistryFile(settings).load();
  require_same_source(*source, registry);
  int64_t changed = 0;
  try {
    changed = source->execute_local(registry, sql);
  } catch (const Error& error) {
    if (error.fault() != Fault::Statement && error.fault() != Fault::Refused) throw;
    throw Error(error.fault(), error.cause(),
                "correct the SQL, which runs as one transaction, without BEGIN or COMMIT");
  }
  session.report().put("rows", changed);
  log::info(fmt::format("Done, and not captured. Rows of the last statement: {}.", changed));
}

}  // namespace

std::vector<Command> local_commands() {
  return {{"EXECUTE LOCAL", "sql",
           "Runs SQL on the source without capturing the rows that it changes. The rest of the line is one "
           "statement or several, which run as one transaction. Schema changes are still followed.",
           [](Words& words) -> Action {
             return {[sql = words.rest("the SQL")](Session& session) { run_local(session, sql); }};
           }}};
}

}  // namespace adit

#include <nlohmann/json.hpp>

#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/web/sign_in.hpp"

namespace adit {
namespace {

void print_sign_in_link(Session& session) {
  const Settings settings = session.config().settings;
  if (!settings.has("MINE_LISTEN_INTERFACE")) {
    throw Error(Fault::NotConfigured, "MINE_LISTEN_INTERFACE is not set, so there is no page",
                "run SET MINE_LISTEN_INTERFACE 127.0.0.1:7890, and START ALL");
  }
  if (!RegistryFile(settings).exists())
    throw Error(Fault::NotConfigured, "no table is prepared", "run PREPARE, then START ALL");
  const std::string link = web::sign_in_link(settings);
  session.report().put("url", link);
  session.report().print(link + "\n");
  if (!running_process(settings, mine_process))
    log::warn("mine serves the page, and is not running; run START ALL");
}

}  // namespace

std::vector<Command> web_commands() {
  return {{"WEB LINK", "",
           "Prints a link that signs a browser in to mine's web page. It works for ten minutes, and does not "
           "hold the token.",
           [](Words&) -> Action { return {print_sign_in_link}; }}};
}

}  // namespace adit

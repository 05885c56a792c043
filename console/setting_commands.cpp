#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "mine/stage_check.hpp"

namespace adit {
namespace {

/// Checks a change against what is prepared.
void check_change(const Settings& before, const Settings& after) {
  RegistryFile file(before);
  if (!file.exists()) return;
  if (before.data_dir() == after.data_dir()) {
    check_stage_tables(after, file.load(), {});
    if (!running_processes(before).empty() && before.shown() != after.shown())
      log::info("A running process uses the new value after its next start.");
  } else if (!RegistryFile(after).exists() && !file.load().source.empty()) {
    throw Error(Fault::BadSetting,
                fmt::format("{} holds the state of this pipeline, which is installed on its source",
                            before.data_dir().string()),
                "stop mine and apply and move that folder to the new place first, or run UNPREPARE ALL");
  }
}

void set(Session& session, const Assignment& assignment) {
  DdcFile ddc = session.ddc();
  const Settings before = ddc.config().settings;
  ddc.put(assignment);
  const Settings after = ddc.config().settings;
  try {
    check_change(before, after);
  } catch (const Error& error) {
    // Setting DATA_DIR is the way out of sharing one.
    if (error.fault() != Fault::Identity) throw;
  }
  ddc.save();
}

void show(Session& session, const std::string& word) {
  Json found = Json::object();
  for (const auto& [key, value] : session.config().settings.shown()) {
    if (word != "ALL" && key.find(word) == std::string::npos) continue;
    session.report().print(fmt::format("{} ={}{}\n", key, value.empty() ? "" : " ", value));
    found[key] = value;
  }
  session.report().put("settings", found);
  if (found.empty())
    throw Error(Fault::BadSetting, "no setting's name contains " + mask_secrets(word),
                "SHOW ALL lists the settings");
}

}  // namespace

std::vector<Command> setting_commands() {
  return {{"SET", "[process.]NAME [=] value",
           "Changes a setting and saves it in the DDC file. `''` restores the default. `${NAME}` in a value "
           "is saved as it is, and read from the "
           "environment each time the value is used.",
           [](Words& words) -> Action {
             const Assignment assignment = parse_set(words);
             return {[assignment](Session& session) { set(session, assignment); }, assignment};
           }},
          {"SHOW", "{ALL | word}",
           "Prints the settings, or those whose name contains the word. Passwords are masked.",
           [](Words& words) -> Action {
             return {[word = upper(words.done() ? "ALL" : words.value("a word"))](Session& session) {
               show(session, word);
             }};
           }}};
}

}  // namespace adit

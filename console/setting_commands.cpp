#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "apply/share.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "channel/broker_stream.hpp"
#include "channel/link.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/reconfigure.hpp"
#include "console/session.hpp"
#include "mine/stage_check.hpp"

namespace adit {
namespace {

/// Checks a change against what is prepared and what is running. True if DATA_DIR stays, and is this
/// pipeline's, so that any processes in it are to be told.
bool check_change(const Settings& before, const Settings& after) {
  RegistryFile file(before);
  if (!file.exists()) return false;
  if (!before.is_far() && after.is_far()) RegistryFile(after).load();  // It may be a mine's.
  try {
    if (before.data_dir() == after.data_dir()) {
      check_stage_tables(after, file.load(), {});
      return true;
    }
    const bool installed = !file.load().source.empty();
    if (!running_processes(before).empty()) {
      throw Error(Fault::BadSetting, "DATA_DIR cannot change while processes are running in it",
                  "run SHUTDOWN ALL, and move that folder to the new place first");
    }
    if (installed && !RegistryFile(after).exists()) {
      throw Error(Fault::BadSetting,
                  fmt::format("{} holds the state of this pipeline, which is installed on its source",
                              before.data_dir().string()),
                  "stop mine and apply and move that folder to the new place first, or run UNPREPARE ALL");
    }
  } catch (const Error& error) {
    // Setting DATA_DIR is the way out of sharing one.
    if (error.fault() != Fault::Identity) throw;
  }
  return false;
}

void refuse_masked(const Assignment& assignment) {
  const std::string& value = assignment.value;
  const Setting::Type type = setting_of(assignment.key).type;
  const bool is_url = type == Setting::Type::Database || type == Setting::Type::Url;
  if (is_url ? value.find(":***@") == std::string::npos && value.find("=***") == std::string::npos
             : type != Setting::Type::Secret || value != "***")
    return;
  throw Error(Fault::BadSetting, "*** is how SHOW and the history hide a password",
              "type the password itself; if it really is that, write %2A for each star");
}

/// So that the error of an earlier apply of that name is not taken for the new one's.
void forget_failures_of_added(const Settings& before, const Settings& after) {
  for (const std::string& apply : after.applies()) {
    if (!before.has(setting_key(apply, "APPLY_DATABASE")) || before.is_disabled(apply))
      record_failure(after, apply, nullptr);
  }
}

void set(Session& session, const Assignment& assignment) {
  refuse_masked(assignment);
  DdcFile ddc = session.ddc();
  const Settings before = ddc.config().settings;
  const Settings saved_before = DdcFile(session.ddc_file()).config().settings;
  const std::string text_before = read_file(session.ddc_file()).value_or("");
  ddc.put(assignment);
  const Settings after = ddc.config().settings;
  // These are checked when they are used if they depend on the environment.
  if (!assignment.value.empty() && assignment.value.find("${") == std::string::npos) {
    Settings alone(after.ddc_file());
    alone.set(assignment.key, assignment.value);
    if (assignment.key == "APPLY_FROM") channel::open_carrier(alone);
    if (assignment.key == "READER_NAME") channel::own_reader_name(alone);
    if (assignment.key == "TRAIL_BROKER") channel::trail_broker_url(alone, assignment.key);
    if (assignment.key.ends_with("APPLY_SHARE"))
      Share::of(alone, assignment.key == "APPLY_SHARE" ? "APPLY"
                                                       : assignment.key.substr(0, assignment.key.find('.')));
  }
  const bool stays = check_change(before, after) && !session.memory().contains("DATA_DIR");
  if (stays) forget_failures_of_added(saved_before, after);
  ddc.save();
  try {
    if (stays) spread(session, saved_before, assignment.key);
  } catch (const Error& error) {
    replace_file(session.ddc_file(), text_before);
    withdraw(saved_before, assignment.key);
    throw error.within(assignment.key + " stays as it was");
  }
  session.memory().erase(assignment.key);
}

void memory_set(Session& session, const Assignment& assignment) {
  refuse_masked(assignment);
  const Settings before = session.config().settings;
  Settings(before).set(assignment.key, assignment.value);
  const Setting& setting = setting_of(assignment.key);
  if (setting.type == Setting::Type::Database || setting.type == Setting::Type::Folder ||
      setting.type == Setting::Type::Url) {
    if (!running_processes(before).empty())
      log::info("The running processes keep their value; SET changes theirs.");
  } else if (setting.owner != Setting::Owner::Console && check_change(before, before)) {
    try {
      spread_in_memory(before, assignment.key, assignment.value);
    } catch (const Error& error) {
      withdraw(before, assignment.key);
      throw error.within(assignment.key + " stays as it was");
    }
  }
  session.memory()[assignment.key] = assignment.value;
}

template <void (*Run)(Session&, const Assignment&)>
Action parse_assignment(Words& words) {
  const Assignment assignment = parse_set(words);
  return {[assignment](Session& session) { Run(session, assignment); }, assignment};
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
           "environment each time the value is used.\n\n"
           "Running processes take the new value at once; if one cannot work with it, the setting stays as "
           "it was. "
           "Only `DATA_DIR` needs them stopped.",
           parse_assignment<set>},
          {"MEMORY_SET", "[process.]NAME [=] value",
           "Changes a setting without saving it. It holds in this console and in the processes that it "
           "starts. It also "
           "reaches those that are running, until they end, unless it names a database or a folder. SET "
           "undoes it. In a "
           "DDC file it means SET.",
           parse_assignment<memory_set>},
          {"SHOW", "{ALL | word}",
           "Prints the settings, or those whose name contains the word. Passwords are masked.",
           [](Words& words) -> Action {
             words.offer({"ALL", wanted::setting});
             return {[word = upper(words.done() ? "ALL" : words.value("a word"))](Session& session) {
               show(session, word);
             }};
           }}};
}

}  // namespace adit

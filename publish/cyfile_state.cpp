#include "publish/cyfile_state.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "change/table_json.hpp"

namespace adit {
namespace {

constexpr int cyfile_state_version = 1;
/// It leaves room in a file's name for any number and ending.
constexpr size_t longest_cyfile_name = 200;

}  // namespace

CyfileNames cyfile_names(const Settings& settings) {
  const std::string name = settings.text("CYFILE_NAME");
  if (name.empty() || name.size() > longest_cyfile_name || name.find('/') != std::string::npos) {
    throw Error(Fault::BadSetting, fmt::format("CYFILE_NAME cannot be '{}'", name),
                "use up to 200 bytes without a slash; CSV_DIR names the folder");
  }
  return {settings.folder("CSV_DIR") / name};
}

CyfileState CyfileState::load(const Settings& settings) {
  CyfileState state;
  const std::optional<std::string> text = read_file(path(settings));
  if (!text) return state;
  try {
    const nlohmann::json stored = nlohmann::json::parse(*text);
    require_version(stored.at("version").get<int64_t>(), cyfile_state_version, path(settings).string());
    stored.at("scn").get_to(state.scn);
    state.names.stem = stored.at("files").get<std::string>();
    stored.at("sequence").get_to(state.mark.sequence);
    stored.at("offset").get_to(state.mark.offset);
    stored.at("heading").get_to(state.heading);
    stored.at("described").get_to(state.described);
    stored.at("given_up").get_to(state.given_up);
  } catch (const nlohmann::json::exception& error) {
    throw Error(Fault::Damaged, fmt::format("{} is damaged ({})", path(settings).string(), error.what()),
                "delete it, and run RELOAD ALL");
  }
  return state;
}

void CyfileState::save(const Settings& settings) const {
  const nlohmann::json stored = {{"version", cyfile_state_version}, {"scn", scn},
                                 {"files", names.stem.string()},    {"sequence", mark.sequence},
                                 {"offset", mark.offset},           {"heading", heading},
                                 {"described", described},          {"given_up", given_up}};
  replace_file(path(settings), stored.dump() + "\n");
}

void CyfileState::catch_up_control() const {
  if (names.stem.empty()) return;
  if (const std::optional<CyfileMark> found = read_mark(names); found && *found < mark)
    mend_mark(names, mark);
}

}  // namespace adit

#include "apply/odbc/profile.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/file.hpp"
#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::odbc {
namespace {

Profile read_profile(const nlohmann::json& data) {
  Profile profile;
  data.at("products").get_to(profile.products);
  data.at("tested").get_to(profile.tested);
  data.at("setup").get_to(profile.setup);
  data.at("statements").get_to(profile.statements);
  data.at("utc").get_to(profile.utc);
  profile.keywords = data.value("keywords", profile.keywords);
  profile.parameters = data.value("parameters", profile.parameters);
  profile.floats_as_text = data.value("floats_as_text", false);
  profile.cancels_connection = data.value("cancels_connection", false);
  for (const auto& [name, fault] :
       {std::pair("busy", Fault::Busy), std::pair("refused", Fault::Refused),
        std::pair("unreachable", Fault::Unreachable), std::pair("forbidden", Fault::NeedsAdministrator)}) {
    for (const int number : data.value(name, std::vector<int>())) profile.faults[number] = fault;
  }
  return profile;
}

}  // namespace

const Profile& Profile::of(const Dialect& dialect) {
  static const auto profiles = [] {
    std::map<std::string, Profile> read;
    for (const auto& [path, text] : embedded_files()) {
      if (path.starts_with("odbc/")) read[Path(path).stem()] = read_profile(nlohmann::json::parse(text));
    }
    return read;
  }();
  if (const auto found = profiles.find(dialect.name); found != profiles.end()) return found->second;
  throw Error(
      Fault::BadSetting, fmt::format("Adit does not apply to {} through ODBC", dialect.title),
      dialect.name == "mysql"
          ? "set APPLY_DATABASE to its mysql:// URL"
          : fmt::format("set CSV_DIR, and load the files into the tables of DDL CREATE PRINT ALL FOR {}",
                        upper(dialect.name)));
}

std::string Profile::statement(const std::string& name, const Blanks& blanks) const {
  const auto found = statements.find(name);
  return found == statements.end() ? "" : fill_in(found->second, blanks);
}

}  // namespace adit::odbc

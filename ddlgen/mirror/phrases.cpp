#include "ddlgen/mirror/phrases.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::mirror {

const Phrases& Phrases::of(const Dialect& dialect) {
  static const std::map<std::string, Phrases> engines = [] {
    std::map<std::string, Phrases> read;
    for (const auto& [path, text] : embedded_files()) {
      if (!path.starts_with("mirror/")) continue;
      const auto data = nlohmann::json::parse(text);
      for (const auto& entry : data.items()) {
        read[Path(path).stem()].patterns_[entry.key()] =
            entry.value().is_array() ? join(entry.value().get<std::vector<std::string>>(), " ")
                                     : entry.value().get<std::string>();
      }
    }
    return read;
  }();
  if (const auto found = engines.find(dialect.name); found != engines.end()) return found->second;
  throw Error(Fault::UnsupportedTable, "Adit cannot keep a mirror in " + dialect.title,
              "prepare the table without AS MIRROR, or with ON and another apply's name");
}

std::string Phrases::operator()(const std::string& name, const Blanks& blanks) const {
  const auto found = patterns_.find(name);
  return found == patterns_.end() ? "" : fill_in(found->second, blanks);
}

}  // namespace adit::mirror

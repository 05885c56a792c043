#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "console/cyfile/conf.hpp"
#include "tests/fuzz/entry.hpp"

namespace {

std::string conf_text(const std::vector<adit::cyfile::GroupConf>& groups) {
  std::string text;
  for (const adit::cyfile::GroupConf& group : groups) {
    text.append("GROUP_NAME = ").append(adit::enquote(group.name, '\'')).append(" {\n");
    for (const auto& [key, value] : group.values)
      text.append(key).append(" = ").append(adit::enquote(value, '\'')).append("\n");
    for (const adit::cyfile::ListedTable& table : group.tables)
      text.append("CAPTURE_TABLE = ").append(table.name.text()).append(table.no_ddl ? " NODDL\n" : "\n");
    text += "}\n";
  }
  return text;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<adit::cyfile::GroupConf> groups;
  try {
    groups = adit::cyfile::parse_conf({reinterpret_cast<const char*>(data), size}, "cyfile.conf");
  } catch (const adit::Error&) {
    return 0;
  }
  // What has been understood must mean the same when it is written out plainly.
  if (adit::cyfile::parse_conf(conf_text(groups), "cyfile.conf") != groups) std::abort();
  return 0;
}

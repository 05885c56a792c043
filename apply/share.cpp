#include "apply/share.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "channel/far_readers.hpp"

namespace adit {

Share Share::of(const Settings& settings, const std::string& apply) {
  const std::string key = setting_key(apply, "APPLY_SHARE");
  if (!settings.has(key)) return {};
  const std::string text = replace_all(lower(settings.text(key)), "of", "/");
  const size_t slash = std::min(text.find('/'), text.size());
  const Share share{to_integer(trim(text.substr(0, slash))).value_or(0),
                    to_integer(trim(text.substr(std::min(slash + 1, text.size())))).value_or(0)};
  if (share.number >= 1 && share.number <= share.count && share.count <= channel::most_shares) return share;
  throw Error(
      Fault::BadSetting, fmt::format("{} cannot be '{}'", key, mask_secrets(settings.text(key))),
      fmt::format("write 2/3 for the second of three shares; there may be up to {}", channel::most_shares));
}

std::string Share::text() const {
  return fmt::format("{}/{}", number, count);
}

std::string Share::claim_key(const std::string& pipeline) const {
  return is_all() ? pipeline : pipeline + " " + text();
}

void ShareOfTables::deal(size_t index) {
  if (index >= registry_.tables.size())
    throw gap("the trail has a table that pipeline.json lacks, so that file was restored from a backup");
  while (own_.size() <= index) {
    // Names that differ only in case compete for one stage name, which one apply should settle.
    const TableName& name = registry_.tables[own_.size()].table.prepared_as;
    const int64_t turn =
        turns_.try_emplace({lower(name.schema), lower(name.table)}, std::ssize(turns_)).first->second;
    own_.push_back(turn % share_.count == share_.number - 1);
  }
}

bool ShareOfTables::has_named(const TableName& name) {
  return share_.is_all() || std::ranges::any_of(registry_.tables, [&](const CapturedTable& entry) {
           return (entry.last_name == name || entry.table.prepared_as == name) && has(entry.table.id);
         });
}

}  // namespace adit

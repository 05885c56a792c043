#include "apply/layout_history.hpp"

#include <nlohmann/json.hpp>

namespace adit {

Layout LayoutHistory::decode(const std::string& text) {
  Layout layout = decode_layout(text);
  if (text.find("\"earlier\":") == std::string::npos) return layout;
  for (const auto& entry : nlohmann::json::parse(text).value("earlier", nlohmann::json::array())) {
    earlier_[layout.prepared_as].push_back(
        {decode_layout(entry.at("layout").dump()), entry.at("until").get<ChangeKey>(), true});
  }
  return layout;
}

std::string LayoutHistory::encode(const Layout& layout) const {
  const auto found = earlier_.find(layout.prepared_as);
  if (found == earlier_.end()) return encode_layout(layout);
  auto stored = nlohmann::json::parse(encode_layout(layout));
  for (const Entry& entry : found->second)
    stored["earlier"].push_back(
        {{"layout", nlohmann::json::parse(encode_layout(entry.layout))}, {"until", entry.until}});
  return stored.dump(-1, ' ', true);
}

void LayoutHistory::retire(const Layout& layout, ChangeKey until, Scn position) {
  std::vector<Entry>& entries = earlier_[layout.prepared_as];
  std::erase_if(entries, [&](const Entry& entry) { return entry.until.first < position; });
  entries.push_back({layout, until, false});
}

std::optional<LayoutHistory::StandIn> LayoutHistory::stand_in(const Table& table, ChangeKey last_change,
                                                              const Layout& latest,
                                                              const Dialect& dialect) const {
  const auto found = earlier_.find(table.prepared_as);
  if (found == earlier_.end()) return std::nullopt;
  const auto suits = [&](const Layout& layout) { return lay_out(table, dialect, &layout) == layout; };
  for (const Entry& entry : found->second) {
    if (!entry.was_stored || entry.until < last_change) continue;
    // Several definitions can lie between the same two changes.
    if (entry.until == last_change && (!suits(entry.layout) || suits(latest))) continue;
    StandIn stand_in{entry.layout, entry.until};
    stand_in.layout.name = latest.name;
    for (size_t index = 0; index < entry.layout.columns.size(); ++index) {
      StageColumn& column = stand_in.layout.columns[index];
      column.name = latest.columns[index].name;
      column.type = latest.columns[index].type;
      if (column.source_id != 0 && table.column(column.source_id) == nullptr) column.live = false;
    }
    return stand_in;
  }
  return std::nullopt;
}

}  // namespace adit

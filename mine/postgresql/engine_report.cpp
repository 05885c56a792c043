#include "mine/postgresql/engine_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/file.hpp"

namespace adit::postgresql {
namespace {

constexpr int report_version = 1;

Path report_file(const Settings& settings) {
  return settings.data_dir() / "engine.json";
}

}  // namespace

std::optional<EngineReport> EngineReport::load(const Settings& settings) {
  if (settings.word("MINE_ENGINE") != "WAL") return std::nullopt;
  const auto json = nlohmann::json::parse(read_file(report_file(settings)).value_or(""), nullptr, false);
  // Nothing depends on it, and mine's next run writes it anew.
  if (!json.is_object() || json.value("version", 0) != report_version) return std::nullopt;
  return EngineReport{json.at("reason"), json.at("decoded"), json.at("stretches")};
}

void EngineReport::save(const Settings& settings) const {
  const nlohmann::json json = {
      {"version", report_version}, {"reason", reason}, {"decoded", decoded}, {"stretches", stretches}};
  replace_file(report_file(settings), json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string EngineReport::text() const {
  return fmt::format("Engine {}. Rows decoded from WAL: {}; stretches read logically: {}",
                     reason.empty() ? "WAL" : "LOGICAL, since " + reason, decoded, stretches);
}

}  // namespace adit::postgresql

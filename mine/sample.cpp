#include "mine/sample.hpp"

#include <nlohmann/json.hpp>

#include "change/calendar.hpp"
#include "change/table_json.hpp"

namespace adit {
namespace {

constexpr int sample_version = 1;

Path samples_in(const Path& data_dir) {
  return data_dir / "compare";
}

}  // namespace

Sample::Sample(const Path& data_dir, const std::string& id, const std::string& pipeline,
               std::vector<TableId> tables)
    : lock_(lock_file(data_dir)),
      root_(samples_in(data_dir) / id),
      folder_(root_, pipeline),
      tables_(std::move(tables)) {}

Sample Sample::ask(const Path& data_dir, const std::string& pipeline, std::vector<TableId> tables) {
  remove(data_dir);
  // Mine may still be writing to an earlier one's folder.
  const std::string id = std::to_string(timestamp_now());
  Sample sample(data_dir, id, pipeline, std::move(tables));
  make_folders(sample.root_);
  replace_file(samples_in(data_dir) / "request.json",
               nlohmann::json{{"version", sample_version}, {"id", id}, {"tables", sample.tables_}}.dump());
  return sample;
}

std::optional<Sample> Sample::asked(const Path& data_dir, const std::string& pipeline) {
  const std::optional<std::string> text = read_file(samples_in(data_dir) / "request.json");
  if (!text || !FileLock::holder(lock_file(data_dir))) return std::nullopt;
  const auto request = nlohmann::json::parse(*text);
  require_version(request.at("version").get<int64_t>(), sample_version, "COMPARE's request");
  return Sample(data_dir, request.at("id").get<std::string>(), pipeline,
                request.at("tables").get<std::vector<TableId>>());
}

void Sample::remove(const Path& data_dir) {
  std::error_code being_written;
  std::filesystem::remove(samples_in(data_dir) / "request.json", being_written);
  std::filesystem::remove_all(samples_in(data_dir), being_written);
}

bool Sample::is_wanted() const {
  return FileLock::holder(lock_) && std::filesystem::exists(root_);
}

Sample::Answer Sample::answer() const {
  const auto stored = nlohmann::json::parse(read_file(root_ / "answer.json").value_or("{}"));
  Answer given{.finished = stored.value("finished", false)};
  if (stored.contains("scn")) given.scn = stored.at("scn").get<Scn>();
  if (stored.contains("fault")) {
    given.failure.emplace(stored.at("fault").get<Fault>(), stored.at("cause").get<std::string>(),
                          stored.at("cure").get<std::string>());
  }
  return given;
}

void Sample::answer(const Answer& answer) const {
  nlohmann::json stored = {{"finished", answer.finished}};
  if (answer.scn) stored["scn"] = *answer.scn;
  if (answer.failure) {
    stored.update({{"fault", answer.failure->fault()},
                   {"cause", answer.failure->cause()},
                   {"cure", answer.failure->cure()}});
  }
  replace_file(root_ / "answer.json", stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace adit

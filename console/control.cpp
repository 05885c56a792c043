#include "console/control.hpp"

#include <fstream>

#include "console/control_socket.hpp"

namespace adit {
namespace {

Error error_from(const Json& json) {
  return {json.at("number").get<Fault>(), json.at("cause").get<std::string>(),
          json.at("cure").get<std::string>()};
}

}  // namespace

void to_json(Json& json, const ControlRequest& request) {
  json = {{"kind", request.kind}, {"key", request.key}, {"value", request.value}};
}

void from_json(const Json& json, ControlRequest& request) {
  json.at("kind").get_to(request.kind);
  json.at("key").get_to(request.key);
  json.at("value").get_to(request.value);
}

void to_json(Json& json, const ProcessState& state) {
  json = {{"phase", state.phase},     {"refusal", state.refusal}, {"behind", state.behind},
          {"loading", state.loading}, {"follows", state.follows}, {"starter", state.starter}};
  if (state.trouble) json["trouble"] = error_json(*state.trouble);
}

void from_json(const Json& json, ProcessState& state) {
  json.at("phase").get_to(state.phase);
  json.at("refusal").get_to(state.refusal);
  json.at("behind").get_to(state.behind);
  json.at("loading").get_to(state.loading);
  json.at("follows").get_to(state.follows);
  json.at("starter").get_to(state.starter);
  if (json.contains("trouble")) state.trouble = error_from(json.at("trouble"));
}

Path run_file(const Settings& settings, const std::string& process, const char* ending) {
  return settings.data_dir() / "run" / (process + ending);
}

std::optional<ProcessState> ask_process(const Settings& settings, const std::string& process,
                                        const ControlRequest& request) {
  const std::optional<Json> answer = call_socket(run_file(settings, process, ".sock"), request);
  return answer ? std::optional(answer->get<ProcessState>()) : std::nullopt;
}

std::optional<Error> last_failure(const Settings& settings, const std::string& process) {
  const std::optional<std::string> text = read_file(run_file(settings, process, ".error"));
  if (!text) return std::nullopt;
  try {
    return error_from(Json::parse(*text));
  } catch (const Json::exception&) {
    return std::nullopt;  // The disk may have been full.
  }
}

bool is_meant_to_run(const Settings& settings, const std::string& process) {
  return std::filesystem::exists(run_file(settings, process, ".started"));
}

void record_start(const Settings& settings, const std::string& process, bool lasting) {
  const Path path = run_file(settings, process, ".started");
  std::error_code absent;
  std::filesystem::remove(path, absent);
  if (lasting) std::ofstream(path).close();
}

void record_failure(const Settings& settings, const std::string& process, const Error* error) {
  const Path path = run_file(settings, process, ".error");
  std::error_code absent;
  std::filesystem::remove(path, absent);
  if (error != nullptr) std::ofstream(path) << json_line(error_json(*error));
}

}  // namespace adit

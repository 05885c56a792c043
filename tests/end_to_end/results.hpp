#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/pipeline.hpp"

namespace adit::test {

// The document that the command prints with --json.
inline nlohmann::json result_of(const Pipeline& pipeline, const std::string& command) {
  return nlohmann::json::parse(run_or_throw(pipeline.command({"--json", command})));
}

inline std::filesystem::perms permissions_of(const std::filesystem::path& path) {
  return std::filesystem::status(path).permissions();
}

}  // namespace adit::test

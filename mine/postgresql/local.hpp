#pragma once

#include "base/database_url.hpp"
#include "config/registry.hpp"

/// EXECUTE LOCAL. Its transaction begins with a message, on which mine leaves out the rows that follow.
namespace adit::postgresql {

/// That message's content. It has the pipeline's token, so that no other role can hide its changes.
inline std::string local_mark(const Registry& registry) {
  return "local " + std::to_string(registry.token);
}

int64_t execute_local(const DatabaseUrl& url, const Registry& registry, const std::string& sql);

}  // namespace adit::postgresql

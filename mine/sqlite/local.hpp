#pragma once

#include "mine/sqlite/schema.hpp"

namespace adit::sqlite {

/// EXECUTE LOCAL. What the triggers write to the journal is taken out again before the commit.
int64_t execute_local(Database& database, const Names& names, const std::string& sql);

}  // namespace adit::sqlite

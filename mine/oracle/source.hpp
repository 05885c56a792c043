#pragma once

#include "mine/source.hpp"

namespace adit::oracle {

/// Reads redo files from outside the database. It installs nothing, and has no rows to load.
std::unique_ptr<Source> make_source(const DatabaseUrl& url);

}  // namespace adit::oracle

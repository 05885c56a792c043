#pragma once

#include "mine/source.hpp"

namespace adit::postgresql {

/// Logical decoding with pgoutput, which needs no extension on the server.
std::unique_ptr<Source> make_source(const DatabaseUrl& url);

}  // namespace adit::postgresql

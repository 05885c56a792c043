#pragma once

#include "mine/source.hpp"

namespace adit::sqlite {

/// SQLite keeps no lasting log, so triggers write a journal table, whichever program is the writer.
std::unique_ptr<Source> make_source(const DatabaseUrl& url);

}  // namespace adit::sqlite

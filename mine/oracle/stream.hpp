#pragma once

#include "mine/oracle/dictionary.hpp"
#include "mine/source.hpp"

namespace adit::oracle {

/// The dictionary is that of the registry's database.
std::unique_ptr<Stream> open_redo(const DatabaseUrl& url, Dictionary dictionary, Capture& capture);

}  // namespace adit::oracle

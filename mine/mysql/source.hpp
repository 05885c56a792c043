#pragma once

#include "mine/source.hpp"

namespace adit::mysql {

/// MariaDB or MySQL, through the row binlog. It installs nothing on the server.
std::unique_ptr<Source> make_source(const DatabaseUrl& url);

}  // namespace adit::mysql

#pragma once

#include "mine/capture.hpp"
#include "mine/mysql/catalog.hpp"

namespace adit::mysql {

/// Opens the binary log at the capture's position. The catalogue must outlive the stream.
std::unique_ptr<Stream> open_binlog(Capture& capture, Catalog& catalog);

}  // namespace adit::mysql

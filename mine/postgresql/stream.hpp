#pragma once

#include <memory>

#include "mine/capture.hpp"
#include "mine/postgresql/types.hpp"

namespace adit::postgresql {

/// Streams the pipeline's slot. Values come in binary unless a captured column has a type that Adit
/// reads only as text, or `needs_text` says that an earlier stream met one.
std::unique_ptr<Stream> open_slot(Capture& capture, Catalog& catalog, Types& types, bool& needs_text);

}  // namespace adit::postgresql

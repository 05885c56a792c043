#pragma once

#include <memory>

#include "mine/capture.hpp"
#include "mine/postgresql/types.hpp"

namespace adit::postgresql {

/// The logical engine: the server decodes the pipeline's slot.
class SlotStream : public Stream {
 public:
  /// Whether it has shown that the trail has this server's history.
  virtual bool knows_history() const = 0;
  /// Whether it has also passed on every commit before the point that it was opened for. It reads no further.
  virtual bool has_arrived() const = 0;
};

/// Values come in binary unless a captured column has a type that Adit reads only as text, or `needs_text`
/// says that an earlier stream met one.
std::unique_ptr<SlotStream> open_slot(Capture& capture, Catalog& catalog, Types& types, bool& needs_text,
                                      int64_t until);

}  // namespace adit::postgresql

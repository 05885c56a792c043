#pragma once

#include "mine/postgresql/types.hpp"
#include "mine/source.hpp"

namespace adit::postgresql {

/// The snapshot of a temporary replication slot, which joins the log exactly at that slot's start.
std::unique_ptr<Snapshot> take_slot_snapshot(Catalog& catalog, Types& types, const std::string& name,
                                             Milliseconds patience, const std::function<void()>& meanwhile);

}  // namespace adit::postgresql

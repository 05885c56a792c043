#include "apply/outbox.hpp"

#include <algorithm>

namespace adit {
namespace {

/// Large enough for a statement's own cost not to count; small enough for the processor's cache.
constexpr size_t lane_bytes = size_t{1} << 20;
/// Over all tables. With a thousand of them, each statement still has hundreds of rows.
constexpr size_t outbox_bytes = size_t{48} << 20;

template <typename Step>
void blaming(const ChangeRange& range, const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.fault() != Fault::Refused) throw;
    throw RefusedRows(error, range);
  }
}

}  // namespace

void Outbox::add(Lane& lane, ChangeKey key, std::span<const Cell> row) {
  if (!std::exchange(lane.listed, true)) lanes_.push_back(&lane);
  if (lane.size == 0) lane.unsent.first = key;
  lane.unsent.last = key;
  const size_t added = lane.inserter->add(row);
  lane.size += added;
  size_ += added;
  if (lane.size >= lane_bytes) {
    send(lane);
  } else if (size_ >= outbox_bytes) {
    send(**std::ranges::max_element(lanes_, {}, &Lane::size));
  }
}

void Outbox::flush() {
  send_all();
  settle();
}

void Outbox::flush_with(const std::function<void()>& commit) {
  send_all();
  if (!queued_) settle();
  const std::optional<ChangeRange> range = std::exchange(in_flight_, std::nullopt);
  range ? blaming(*range, commit) : commit();
}

void Outbox::send_all() {
  for (const bool queued : {false, true}) {
    for (Lane* lane : lanes_) {
      if (lane->size > 0 && lane->inserter->would_queue() == queued) send(*lane);
      lane->listed = false;
    }
  }
  lanes_.clear();
}

void Outbox::send(Lane& lane) {
  const bool queues = lane.inserter->would_queue();
  if (!queues || !queued_) settle();
  queued_ = queues;
  size_ -= std::exchange(lane.size, 0);
  blaming(lane.unsent, [&] { lane.inserter->send(); });
  in_flight_ = in_flight_ ? ChangeRange{{},
                                        std::min(in_flight_->first, lane.unsent.first),
                                        std::max(in_flight_->last, lane.unsent.last)}
                          : lane.unsent;
}

void Outbox::settle() {
  if (const std::optional<ChangeRange> range = std::exchange(in_flight_, std::nullopt))
    blaming(*range, [&] { target_.await_rows(); });
}

}  // namespace adit

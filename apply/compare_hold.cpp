#include "apply/compare_hold.hpp"

#include "mine/sample.hpp"

namespace adit {

std::optional<Scn> CompareHold::asked() const {
  if (!FileLock::holder(lock_)) return std::nullopt;
  const std::optional<Sample> sample = Sample::asked(data_dir_, pipeline_);
  return sample ? sample->answer().scn : std::nullopt;
}

void CompareHold::check(Scn from, Scn to) {
  // A commit that was known and not stopped at is one that readers pass over, and COMPARE has to ask again.
  const std::optional<Scn> known = std::exchange(scn_, asked());
  if (scn_ && scn_ != known && from <= *scn_ && *scn_ < to) throw Overshot();
}

void CompareHold::wait() {
  while (!stop_requested() && asked() == scn_) wait_readable(-1, Milliseconds(10));
  scn_.reset();
}

}  // namespace adit

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/target.hpp"
#include "change/change.hpp"
#include "config/name.hpp"

namespace adit::etl {

/// A reader of the stage tables. Its window is the commits after `low_scn`, up to and including `high_scn`.
struct Consumer {
  std::string name;
  Scn low_scn = 0;
  Scn high_scn = 0;
  /// For the consumer of a kept table: the revision of the stage table that its columns are of.
  std::optional<int64_t> revision;
};

/// The stage tables hold the commits after `purged_scn`, up to and including `applied_scn`.
struct Extent {
  Scn purged_scn = 0;
  Scn applied_scn = 0;
};

/// A pipeline's rows in `adit_consumers`, which must exist.
class Consumers {
 public:
  Consumers(Target& target, std::string pipeline) : target_(target), pipeline_(std::move(pipeline)) {}

  Extent extent();
  /// The slowest first.
  std::vector<Consumer> all();
  std::optional<Consumer> find(const Name& name);
  /// Throws if there is none.
  Consumer require(const Name& name);

  /// With an empty window at `after`, or by default before the oldest rows that have not been purged.
  Consumer create(const std::string& name, std::optional<Scn> after);
  void drop(const Consumer& consumer);
  /// Each returns the consumer as it is afterwards, and throws if it is behind the purge.
  Consumer extend_window(const Consumer& consumer);
  Consumer purge_window(const Consumer& consumer);

 private:
  Consumer move(const Consumer& consumer, const std::string& assignment);

  Target& target_;
  std::string pipeline_;
};

/// Runs one of the dialect's phrases, if it has that one.
void run_phrase(Target& target, const std::string& name, const Target::Reading& reading = {});

/// An error from one of the kit's `cause; cure` texts.
Error refusal(Fault fault, const std::string& text);

}  // namespace adit::etl

#pragma once

#include "apply/outbox.hpp"
#include "base/wait.hpp"

namespace adit {

/// The target's transaction, which apply's outputs share. It begins when one of them first needs it.
class TargetWork {
 public:
  explicit TargetWork(Target& target) : target_(target), outbox_(target) {}

  const Dialect& dialect() const { return target_.dialect(); }
  /// For stage rows. `begin` comes first.
  Outbox& outbox() { return outbox_; }

  void begin() {
    if (std::exchange(open_, true)) return;
    target_.begin();
    begun_ = Clock::now();
  }

  /// The target, within the transaction and with no rows on their way.
  Target& ready() {
    outbox_.flush();
    begin();
    return target_;
  }

  /// To be called before DDL where that commits by itself. It commits the source transactions that are
  /// complete, and throws RehearsalNeeded if `last_change`, the last one taken, is of one that is not.
  std::function<void(ChangeKey last_change)> before_ddl;

  void committed() { open_ = false; }
  bool is_open() const { return open_; }
  /// Since the last one began.
  Clock::duration age() const { return Clock::now() - begun_; }

 private:
  Target& target_;
  Outbox outbox_;
  bool open_ = false;
  Clock::time_point begun_;
};

}  // namespace adit

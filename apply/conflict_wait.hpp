#pragma once

#include "apply/conflicts.hpp"
#include "base/retry.hpp"
#include "config/registry.hpp"

namespace adit {

/// What an apply does at a conflict that it cannot settle, once it has applied every commit before it.
class ConflictWait {
 public:
  /// All four must outlive it.
  ConflictWait(const Settings& settings, const std::string& name, Target& target,
               const Supervision& supervision);

  /// Records the conflict. Then it throws, if that is to end apply, as it always ends one that SYNC has
  /// started. Otherwise it returns when the change is to be tried again; or false, on a request to stop.
  bool sit_out(const Halt& halt);

 private:
  const Settings& settings_;
  const std::string& name_;
  Target& target_;
  const Supervision& supervision_;
  RegistryFile registry_file_;
  std::string pipeline_;
  std::string logged_;
};

}  // namespace adit

#pragma once

#include <stdexcept>
#include <string>

namespace adit {

/// The number in `ERR-nnnn`. Scripts match on these, so a number never changes its meaning.
/// docs/console.md lists them.
enum class Fault {
  Syntax = 1001,
  BadSetting = 1002,
  BadUrl = 1003,
  NotConfigured = 1004,
  UnknownTable = 1005,
  AmbiguousName = 1006,
  BadRule = 1007,

  Unreachable = 2001,
  Busy = 2002,
  Statement = 2003,
  NeedsAdministrator = 2004,
  UnsupportedTable = 2005,
  StageTable = 2006,
  Limit = 2007,
  Refused = 2008,

  Gap = 3001,
  Damaged = 3002,
  NewerFormat = 3003,
  Identity = 3004,

  File = 4001,
  Process = 4002,
  Interrupted = 4003,
  Internal = 4004,

  Unhealthy = 5001,
  TimedOut = 5002,
};

/// Adit's one exception. `what()` is the line that users see: `ERR-nnnn: cause; cure`.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& cause, const std::string& cure);

  /// `error` itself if it is an Error; otherwise an internal fault that quotes it.
  static Error from(const std::exception& error);

  Fault fault() const { return fault_; }
  const std::string& cause() const { return cause_; }
  const std::string& cure() const { return cure_; }

  /// The same fault, with `context` (what was being done, or where) before its cause.
  Error within(const std::string& context) const { return {fault_, context + ": " + cause_, cure_}; }

  /// Whether trying again, with nothing changed by the user, may succeed.
  bool passing() const { return fault_ == Fault::Unreachable || fault_ == Fault::Busy; }

  int exit_status() const { return fault_ == Fault::Syntax ? 2 : fault_ >= Fault::Unhealthy ? 3 : 1; }

 private:
  Fault fault_;
  std::string cause_;
  std::string cure_;
};

/// Changes are, or may be, missing between two parts of the pipeline. The cure is the same for all.
Error gap(const std::string& cause);

/// Bytes break their format. Callers add where they came from.
Error malformed(const std::string& what);
/// Out of line, so that a check on the row path stays small.
[[noreturn]] void throw_malformed(const std::string& what);

}  // namespace adit

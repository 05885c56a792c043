#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "config/settings.hpp"
#include "console/report.hpp"

/// What the console and a running process say to each other.
namespace adit {

/// Who starts an apply that is added while the process runs.
enum class Starter { Nobody, Console, Parent };

struct ControlRequest {
  enum class Kind {
    Status,
    Pause,
    Resume,
    /// Read the DDC file now, and drop any value in memory for `key`.
    Reload,
    /// Keep `value` in memory for `key`.
    Remember,
  };

  Kind kind = Kind::Status;
  std::string key;
  std::string value;
};

/// The answer to every request.
struct ProcessState {
  enum class Phase {
    /// It has yet to connect, after a start, a pause or a change of settings.
    Connecting,
    Working,
    Pausing,
    Paused,
    /// It cannot work with new settings, and waits for others.
    Stalled,
  };

  Phase phase = Phase::Working;
  /// What it is retrying, or is stalled by.
  std::optional<Error> trouble;
  /// Why it has not taken the DDC file as it now is; empty if it has.
  std::string refusal;
  /// It has settings that it does not work with yet.
  bool behind = false;
  /// It will not take them before a load has finished.
  bool loading = false;
  /// False for a process of SYNC, which keeps the settings that it began with.
  bool follows = true;
  Starter starter = Starter::Nobody;
};

void to_json(Json& json, const ControlRequest& request);
void from_json(const Json& json, ControlRequest& request);
void to_json(Json& json, const ProcessState& state);
void from_json(const Json& json, ProcessState& state);

/// A process's file in `DATA_DIR/run`: its ".lock", its ".sock", or the ".error" that last ended it.
Path run_file(const Settings& settings, const std::string& process, const char* ending);

/// Nothing if it does not answer: it is not running, is another user's, or has not got that far.
std::optional<ProcessState> ask_process(const Settings& settings, const std::string& process,
                                        const ControlRequest& request = {});

/// The error that ended the process, unless it has been started since.
std::optional<Error> last_failure(const Settings& settings, const std::string& process);
/// Null forgets it. Never throws.
void record_failure(const Settings& settings, const std::string& process, const Error* error);

/// Whether it was START that ran the process last, rather than SYNC, after which it is down by design.
bool is_meant_to_run(const Settings& settings, const std::string& process);
/// Never throws.
void record_start(const Settings& settings, const std::string& process, bool lasting);

}  // namespace adit

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/retry.hpp"
#include "console/control.hpp"
#include "trail/folder.hpp"

/// Mine and apply as operating-system processes. Each holds a lock under `DATA_DIR/run` while it lives,
/// which keeps out a second one and tells the console its process id.
namespace adit {

constexpr const char* mine_process = "MINE";

struct Process {
  std::string name;
  /// It is begun again after a pause or a change of settings.
  std::function<void(const Settings&, const Supervision&)> work;
  /// What it lays over the DDC file when it reads that again.
  Overrides memory;
  Starter starter = Starter::Nobody;
};

/// Where it publishes its progress.
Path status_file(const trail::Folder& folder, const std::string& name);
/// Whether mine has to wait for its readers.
bool trail_is_full(const Settings& settings, const trail::Folder& folder);

/// Its process id, if it is running.
std::optional<int> running_process(const Settings& settings, const std::string& name);
std::vector<std::string> running_processes(const Settings& settings);
/// Mine, the applies that are set, and any other that is running.
std::vector<std::string> known_processes(const Settings& settings);
/// Throws if it is running.
void require_stopped(const Settings& settings, const std::string& name);

/// Returns once it is down. False if it was not running.
bool shut_down(const Settings& settings, const std::string& name);

/// Becomes that process, until it ends or is signalled. It logs under `DATA_DIR/log`, and if `chatty`
/// also to standard error.
void become(const Settings& settings, const Process& process, const Supervision& supervision, bool chatty);

/// Returns once it is up in the background, and says so.
void start_daemon(const Settings& settings, const Process& process);

/// A process forked from the console, which must have no database open and no other thread.
class Child {
 public:
  enum class Mode {
    /// It outlives the console, and leaves the terminal once it is up.
    Daemon,
    /// It ends with the console, and logs to the terminal.
    Foreground,
    /// The same, but it shows only warnings.
    Silent,
    /// It ends with the console, shows only warnings, and gives up on an outage after a while.
    Helper,
  };

  Child(const Settings& settings, const Process& process, Mode mode);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Stops it and waits for that, unless it is a daemon.
  ~Child();

  /// Takes in its news, waiting up to `timeout` for some.
  void poll(Milliseconds timeout = {});
  bool up() const { return up_; }
  bool ended() const { return ended_; }
  /// Once it has ended: why, unless it ended well.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  void finish();

  std::string name_;
  int pid_ = 0;
  Descriptor news_;
  std::string received_;
  bool up_ = false;
  bool ended_ = false;
  std::optional<Error> failure_;
};

}  // namespace adit

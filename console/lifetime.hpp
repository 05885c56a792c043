#pragma once

#include <mutex>
#include <thread>

#include "base/log.hpp"
#include "console/control.hpp"
#include "console/control_socket.hpp"
#include "console/process.hpp"

namespace adit {

log::Options log_options(const Settings& settings, const std::string& process);

/// Keeps a process at its work, while a thread answers its control socket and watches the DDC file.
///
/// Mine and apply can be stopped at any moment and go on where they were. A pause, and a change of settings,
/// is just that within one process: a break ends the work, which closes every connection, and the work is
/// begun again. So a paused process holds nothing that could time out, or that a database would wait for.
class Lifetime {
 public:
  /// The caller holds the process's lock.
  Lifetime(const Settings& settings, const Process& process, const Supervision& supervision);
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;
  ~Lifetime();

  /// Until the work ends or fails, or a stop is requested.
  void run();

 private:
  using Phase = ProcessState::Phase;

  /// The settings to work with, once it may work; nothing after a request to stop.
  std::optional<Settings> await_turn();
  Supervision supervision_for(const Settings& settings);

  void listen();
  /// These are called with the mutex held.
  ProcessState answer(const ControlRequest& request);
  void watch_file();
  void reload();
  void take_settings();
  void break_off();
  void trace();

  const Process& process_;
  const Supervision& supervision_;
  const Path data_dir_;

  std::mutex mutex_;
  ProcessState state_;
  Overrides memory_;
  Settings wanted_;
  log::Options log_options_;
  /// The fingerprints of the settings that it last began with, and that it last connected with.
  std::string begun_with_;
  std::optional<std::string> connected_with_;
  bool pause_wanted_ = false;
  bool broken_off_ = false;

  /// The DDC file's stamp when it was last read, and when it was last looked at.
  std::string read_stamp_;
  std::string seen_stamp_;
  std::string traced_;

  std::optional<ControlSocket> socket_;
  Descriptor farewell_;
  std::thread thread_;
};

}  // namespace adit

#pragma once

#include <memory>
#include <string>

#include "config/settings.hpp"

namespace adit::web {

/// Serves `all_routes` at MINE_LISTEN_INTERFACE, on threads of its own. It lives beside mine's work rather
/// than within it, so it goes on answering while mine is paused or takes up other settings.
class Listener {
 public:
  /// `memory` is what the console that starts mine lays over the DDC file.
  explicit Listener(Overrides memory);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Listens as the settings say, or not at all. Connections are cut only if the address, the token or the
  /// certificate is another than before. Throws if it cannot or may not listen.
  void follow(const Settings& settings);

 private:
  class Server;

  Overrides memory_;
  std::unique_ptr<Server> server_;
  std::string fingerprint_;
};

}  // namespace adit::web

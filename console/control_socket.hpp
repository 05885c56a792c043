#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/file.hpp"
#include "console/report.hpp"

/// A Unix socket over which one line of JSON is answered with another. Its path may be of any length.
namespace adit {

class ControlSocket {
 public:
  /// Takes the place of any socket left there. Only this user, and root, can connect.
  explicit ControlSocket(Path path);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket();

  /// Readable when a caller waits.
  int descriptor() const { return socket_.number(); }
  /// Serves one caller. One that is slow, or sends no JSON object or over 256 KB, gets no answer.
  void serve(const std::function<Json(const Json&)>& answer) const;

 private:
  Path path_;
  Descriptor socket_;
};

/// Nothing if the socket cannot be opened, or is silent for two seconds.
std::optional<Json> call_socket(const Path& path, const Json& request);

}  // namespace adit

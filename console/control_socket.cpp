#include "console/control_socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace adit {
namespace {

constexpr size_t longest_message = size_t{256} << 10;
/// Messages are all but flat.
constexpr int deepest_message = 4;

/// A socket's address holds 108 bytes, so it names the folder by a descriptor.
class SocketAddress {
 public:
  explicit SocketAddress(const Path& path)
      : folder_(::open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    address_.sun_family = AF_UNIX;
    fmt::format("/proc/self/fd/{}/{}", folder_.number(), path.filename().string())
        .copy(address_.sun_path, sizeof address_.sun_path - 1);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Descriptor folder_;
  sockaddr_un address_{};
};

void limit_waits(const Descriptor& socket, time_t seconds) {
  const timeval limit{seconds, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket.number(), SOL_SOCKET, option, &limit, sizeof limit);
}

bool send_message(const Descriptor& socket, const Json& message) {
  const std::string line = json_line(message);
  return ::send(socket.number(), line.data(), line.size(), MSG_NOSIGNAL) == std::ssize(line);
}

std::optional<Json> receive_message(const Descriptor& socket) {
  std::string line;
  while (!line.ends_with('\n')) {
    char bytes[4096];
    const ssize_t size = ::recv(socket.number(), bytes, sizeof bytes, 0);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0 || line.size() > longest_message) return std::nullopt;
    line.append(bytes, size);
  }
  Json message = Json::parse(
      line, [](int depth, Json::parse_event_t, Json&) { return depth <= deepest_message; }, false);
  return message.is_object() ? std::optional(std::move(message)) : std::nullopt;
}

}  // namespace

ControlSocket::ControlSocket(Path path)
    : path_(std::move(path)), socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  ::unlink(path_.c_str());
  // Nobody can connect before `listen`, by when the permissions are right.
  if (::bind(descriptor(), SocketAddress(path_).get(), sizeof(sockaddr_un)) != 0 ||
      ::chmod(path_.c_str(), 0600) != 0 || ::listen(descriptor(), 64) != 0) {
    throw_file_error("make the socket", path_);
  }
}

ControlSocket::~ControlSocket() {
  ::unlink(path_.c_str());
}

void ControlSocket::serve(const std::function<Json(const Json&)>& answer) const {
  const Descriptor caller(::accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
  limit_waits(caller, 1);
  if (const std::optional<Json> request = receive_message(caller)) send_message(caller, answer(*request));
}

std::optional<Json> call_socket(const Path& path, const Json& request) {
  const Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  limit_waits(socket, 2);
  if (::connect(socket.number(), SocketAddress(path).get(), sizeof(sockaddr_un)) != 0 ||
      !send_message(socket, request))
    return std::nullopt;
  return receive_message(socket);
}

}  // namespace adit

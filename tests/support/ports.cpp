#include "tests/support/ports.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <system_error>

#include "tests/support/descriptor.hpp"

namespace adit::test {

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), general, size) != 0 || getsockname(probe.get(), general, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "finding a free port");
  }
  return ntohs(address.sin_port);
}

}  // namespace adit::test

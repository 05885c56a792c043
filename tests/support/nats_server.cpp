#include "tests/support/nats_server.hpp"

#include <fmt/format.h>

#include "tests/support/files.hpp"
#include "tests/support/nats_client.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/text.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

NatsServer::NatsServer(const std::string& settings) : port_(free_port()) {
  start(settings);
}

std::string NatsServer::address() const {
  return fmt::format("127.0.0.1:{}", port_);
}

void NatsServer::start(const std::optional<std::string>& settings) {
  settings_ = settings.value_or(settings_);
  const auto file = folder_.path() / "nats.conf";
  write_file(file, fmt::format("listen: \"{}\"\nserver_name: {}\njetstream {{ store_dir: \"{}\" }}\n{}\n",
                               address(), name(), store().string(), settings_));
  process_.emplace(Command{.words = {"/usr/sbin/nats-server", "--config", file}});
  wait_until("nats-server is ready",
             [this] { return !process_->running() || log() == Containing{"Server is ready"}; });
  if (!process_->running()) throw std::runtime_error("nats-server did not start:\n" + log());
}

NatsCluster::NatsCluster(int size) {
  std::vector<std::string> addresses;
  addresses.reserve(size);
  for (int index = 0; index < size; ++index) addresses.push_back(fmt::format("127.0.0.1:{}", free_port()));
  for (const std::string& address : addresses) {
    servers_.push_back(std::make_unique<NatsServer>(
        fmt::format(R"(cluster {{ name: test, listen: "{}", routes: ["nats://{}"] }})", address,
                    fmt::join(addresses, R"(", "nats://)"))));
  }
  wait_until("the cluster has a leader", [this] {
    return NatsClient(url()).try_request("$JS.API.STREAM.NAMES") == Containing{"\"total\""};
  });
}

std::string NatsCluster::url() const {
  std::vector<std::string> addresses;
  addresses.reserve(servers_.size());
  for (const auto& server : servers_) addresses.push_back(server->address());
  return fmt::format("nats://{}", fmt::join(addresses, ","));
}

NatsServer& NatsCluster::leader_of(const std::string& stream) {
  NatsServer* leader = nullptr;
  wait_until(stream + " has a leader", [&] {
    const std::string info = NatsClient(url()).try_request("$JS.API.STREAM.INFO." + stream);
    for (const auto& server : servers_) {
      if (info == Containing{fmt::format(R"("leader":"{}")", server->name())}) leader = server.get();
    }
    return leader != nullptr;
  });
  return *leader;
}

}  // namespace adit::test

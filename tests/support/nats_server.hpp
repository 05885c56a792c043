#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/process.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test {

// A throw-away nats-server with JetStream on a free loopback port. It dies with the test program.
class NatsServer {
 public:
  // Starts it. `settings` are lines of its configuration file.
  explicit NatsServer(const std::string& settings = "");

  // `127.0.0.1:port`, and that after `nats://`.
  std::string address() const;
  std::string url() const { return "nats://" + address(); }
  // Its name in a cluster.
  std::string name() const { return "n" + std::to_string(port_); }
  std::string log() const { return process_->output(); }

  // Each keeps the streams and the port.
  void stop() { process_->stop(SIGINT); }
  void kill() { process_->stop(SIGKILL); }
  // Returns once connections are accepted. New settings replace the earlier ones.
  void start(const std::optional<std::string>& settings = std::nullopt);

  // Where it keeps its streams.
  std::filesystem::path store() const { return folder_.path() / "store"; }

 private:
  TempFolder folder_;
  int port_;
  std::string settings_;
  std::optional<Process> process_;
};

// Servers that form one JetStream cluster.
class NatsCluster {
 public:
  // Returns once they have a leader.
  explicit NatsCluster(int size = 3);

  // With every server's address.
  std::string url() const;
  NatsServer& server(size_t index) { return *servers_.at(index); }
  // Waits until the stream has a leader, and gives that one.
  NatsServer& leader_of(const std::string& stream);

 private:
  std::vector<std::unique_ptr<NatsServer>> servers_;
};

}  // namespace adit::test

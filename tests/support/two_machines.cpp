#include "tests/support/two_machines.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "tests/support/wait.hpp"

namespace adit::test {

namespace {

Command admin_script(const std::string& script) {
  return {.words = {"/bin/sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script}};
}

// What keeps a namespace alive. It first prints its process id.
Command namespace_keeper(const char* options) {
  return {.words = {"/usr/bin/unshare", options, "/bin/sh", "-c", "echo $$; exec sleep 900"}};
}

std::string id_of_keeper(Process& keeper) {
  wait_until("a network namespace is made",
             [&] { return keeper.output().ends_with('\n') || !keeper.running(); });
  std::string id = keeper.output();
  if (id.empty() || id.find_first_not_of("0123456789") != id.size() - 1)
    throw std::runtime_error("cannot make a network namespace: " + id);
  id.pop_back();
  return id;
}

}  // namespace

TwoMachines::TwoMachines()
    : near_(std::make_unique<Process>(namespace_keeper("-rn"))), near_id_(id_of_keeper(*near_)) {
  far_ = std::make_unique<Process>(near(namespace_keeper("-n")));
  far_id_ = id_of_keeper(*far_);
  const auto set_up = [](const char* address) {
    return fmt::format("ip address add {}/24 dev cable; ip link set dev cable up; ip link set dev lo up",
                       address);
  };
  run_or_throw(near(admin_script(fmt::format("ip link add name cable type veth peer name cable netns {}; {}",
                                             far_id_, set_up(near_address)))));
  run_or_throw(far(admin_script(set_up("10.77.0.2"))));
}

Command TwoMachines::inside(const std::string& id, Command command) {
  command.words.insert(command.words.begin(),
                       {"/usr/bin/nsenter", "--target", id, "--user", "--net", "--preserve-credentials"});
  return command;
}

// A queue that has room for no packet drops them all, while both ends still see the link as up.
void TwoMachines::cut() const {
  const Command drop = admin_script("tc qdisc replace dev cable root pfifo limit 0");
  run_or_throw(near(drop));
  run_or_throw(far(drop));
}

void TwoMachines::mend(const std::string& rate) const {
  const std::string open = "tc qdisc replace dev cable root pfifo limit 1000";
  run_or_throw(near(admin_script(
      rate.empty()
          ? open
          : fmt::format("tc qdisc replace dev cable root tbf rate {} burst 64k latency 200ms", rate))));
  run_or_throw(far(admin_script(open)));
}

std::int64_t TwoMachines::bytes_sent() const {
  return std::stoll(run_or_throw(near(admin_script("awk '/cable/ { print $10 }' /proc/self/net/dev"))));
}

}  // namespace adit::test

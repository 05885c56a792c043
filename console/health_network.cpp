#include <fmt/core.h>

#include "channel/link.hpp"
#include "console/far_side.hpp"
#include "console/health.hpp"
#include "console/process.hpp"
#include "console/web/access.hpp"
#include "console/web/certificate.hpp"

namespace adit {
namespace {

constexpr std::chrono::days certificate_notice{30};
constexpr size_t shortest_good_token = 16;

void check_way_to_mine(const Settings& settings, Findings& findings) {
  const std::string origin = channel::shown_origin(settings);
  const channel::Greeting greeting =
      channel::greet_and_learn(*channel::open_carrier(settings), settings, false);
  if (greeting.registry.empty())
    throw Error(Fault::File, greeting.head.awaited + " is missing or incomplete",
                "copy mine's DATA_DIR/trail there");
  const channel::Head& head = greeting.head;
  findings.ok("link", fmt::format("the trail at {} ends at SCN {}; this side reads it as {}", origin,
                                  head.progress.commit_scn, channel::own_reader_name(settings)));
  if (const Milliseconds lag = age_of(head.as_of); !head.trouble.empty()) {
    findings.fault("mine", head.trouble, "run HEALTHCHECK on its machine");
  } else if (head.as_of != 0 && lag > settings.duration("HEALTH_MAX_LAG")) {
    findings.fault("mine", fmt::format("{}; it is {} behind the source", head.state, duration_text(lag)),
                   "run HEALTHCHECK on its machine, or raise HEALTH_MAX_LAG");
  } else if (head.state == "running") {
    findings.ok("mine", "running");
  } else if (!head.state.empty()) {
    findings.warn("mine", head.state, "run RESUME MINE on its machine");
  }
}

/// A file that is late shows in no apply's lag, which goes by what has arrived.
void check_arrivals(const Settings& settings, Findings& findings) {
  const channel::Link link = channel::read_link(settings);
  if (link.head.awaited.empty() || !FileLock::holder(settings.data_dir() / "receiver.lock")) return;
  const Milliseconds waited = age_of(link.moved);
  const std::string detail = fmt::format("waiting for {}, for {}", link.head.awaited, duration_text(waited));
  waited > settings.duration("HEALTH_MAX_LAG")
      ? findings.fault("link", detail, "check the tool that copies the trail, or raise HEALTH_MAX_LAG")
      : findings.ok("link", detail);
}

}  // namespace

Registry check_far_side(const Settings& settings, Findings& findings) {
  for (const char* key : {"CSV_DIR", "MINE_LISTEN_INTERFACE"}) {
    if (settings.has(key))
      findings.warn("configuration", fmt::format("{} has no effect beside APPLY_FROM", key),
                    "set it on mine's machine");
  }
  findings.attempt("link", [&] { check_way_to_mine(settings, findings); });
  RegistryFile registry_file(settings);
  Registry registry = registry_file.load();
  if (!registry_file.exists()) return registry;
  check_arrivals(settings, findings);
  findings.attempt("processes", [&] {
    std::vector<ProcessStatus> statuses =
        process_statuses(settings, {settings.data_dir(), registry.pipeline});
    std::erase_if(statuses, [](const ProcessStatus& status) { return status.name == mine_process; });
    check_processes(settings, registry, statuses, findings);
  });
  return registry;
}

void check_listener(const Settings& settings, Findings& findings) {
  findings.attempt("listener", [&] {
    web::listener_address(settings);
    if (settings.has("NETWORK_TOKEN") && settings.secret("NETWORK_TOKEN").size() < shortest_good_token)
      findings.warn("listener", "NETWORK_TOKEN is short enough to guess",
                    "use at least 16 random characters");
    const std::string url = web::listener_url(settings);
    if (!web::uses_tls(settings)) return findings.ok("listener", url);
    const auto left = std::chrono::floor<std::chrono::days>(web::certificate_expiry(settings, true));
    const std::string cure = "renew it, or run CREATE CERTIFICATE REPLACE; then restart mine";
    if (left.count() < 0) throw Error(Fault::BadSetting, "its certificate has expired", cure);
    const std::string detail =
        fmt::format("{}; its certificate is valid for {} more days", url, left.count());
    left < certificate_notice ? findings.warn("listener", detail, cure) : findings.ok("listener", detail);
  });
}

}  // namespace adit

#include <fmt/core.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/reconfigure.hpp"
#include "console/session.hpp"
#include "console/web/access.hpp"
#include "console/web/certificate.hpp"

namespace adit {
namespace {

constexpr size_t most_certified_hosts = 100;

/// The names and addresses by which others may know this machine.
std::vector<std::string> own_hosts() {
  std::vector<std::string> hosts = {host_name(), "localhost"};
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw_file_error("list", "this machine's addresses");
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    char host[NI_MAXHOST] = {};
    if (entry->ifa_addr != nullptr && ::getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), host, sizeof host,
                                                    nullptr, 0, NI_NUMERICHOST) == 0)
      hosts.emplace_back(host);
  }
  ::freeifaddrs(first);
  return hosts;
}

std::vector<std::string> hosts_to_certify(const Settings& settings, std::vector<std::string> named) {
  if (settings.has("MINE_LISTEN_INTERFACE") && !settings.address("MINE_LISTEN_INTERFACE").is_wildcard())
    named.push_back(settings.address("MINE_LISTEN_INTERFACE").host);
  for (std::string& host : own_hosts()) named.push_back(std::move(host));
  std::vector<std::string> hosts;
  for (const std::string& host : named) {
    if (is_host(host) && std::ranges::count(hosts, host) == 0 && hosts.size() < most_certified_hosts)
      hosts.push_back(host);
  }
  return hosts;
}

void create_certificate(Session& session, const std::vector<std::string>& named, bool replace) {
  DdcFile ddc = session.ddc();
  const Settings before = DdcFile(session.ddc_file()).config().settings;
  const std::string stem = session.ddc_file().stem();
  const Path folder = session.ddc_file().parent_path();
  const Path certificate = folder / (stem + ".crt");
  const Path key = folder / (stem + ".key");
  if (replace || !before.has("NETWORK_CERTIFICATE")) {
    if (!replace && (std::filesystem::exists(certificate) || std::filesystem::exists(key))) {
      throw Error(Fault::File, fmt::format("{} or {} exists", certificate.string(), key.string()),
                  "set NETWORK_CERTIFICATE and NETWORK_KEY to them, or add REPLACE");
    }
    const std::vector<std::string> hosts = hosts_to_certify(before, named);
    const web::Certificate made = web::make_certificate(hosts);
    replace_file(key, made.key, true);
    replace_file(certificate, made.certificate);
    ddc.put(Assignment{"NETWORK_CERTIFICATE", certificate.filename()});
    ddc.put(Assignment{"NETWORK_KEY", key.filename()});
    log::info(fmt::format("Wrote {} and its key, for {}.", certificate.string(), join(hosts, ", ")));
  } else {
    log::info("NETWORK_CERTIFICATE is set, and stays; add REPLACE for a new one.");
  }
  if (replace || !before.has("NETWORK_TOKEN")) {
    ddc.put(Assignment{"NETWORK_TOKEN", web::random_token()});
    log::info("A new NETWORK_TOKEN is in the DDC file.");
  }
  ddc.save();
  session.report().put("certificate", ddc.config().settings.folder("NETWORK_CERTIFICATE").string());
  spread(session, before, "NETWORK_TOKEN");
}

Action parse_certificate(Words& words) {
  std::vector<std::string> hosts;
  bool replace = words.accept("REPLACE");
  const bool named = words.accept("FOR");
  while (named && (hosts.empty() || !words.done())) {
    if (words.accept("REPLACE")) {
      replace = true;
      continue;
    }
    for (const std::string& part : split_lines(replace_all(lower(words.value("a host")), ",", "\n"))) {
      const std::string host(trim(part));
      if (host.empty()) continue;
      if (!is_host(host) || hosts.size() == most_certified_hosts)
        throw words.mistake("a host is a name or an IP address, without a port, and there are at most 100");
      hosts.push_back(host);
    }
  }
  return {[=](Session& session) { create_certificate(session, hosts, replace); }};
}

}  // namespace

std::vector<Command> certificate_commands() {
  return {{"CREATE CERTIFICATE", "[FOR host, …] [REPLACE]",
           "Makes the certificate and token that mine needs to listen off loopback. The certificate is "
           "self-signed, for ten years, and names the hosts given and this machine's name and addresses. It "
           "and its key are written beside the DDC file, and `NETWORK_CERTIFICATE`, `NETWORK_KEY` and "
           "`NETWORK_TOKEN` are set. Those that are set already stay, unless you add `REPLACE`.",
           parse_certificate}};
}

}  // namespace adit

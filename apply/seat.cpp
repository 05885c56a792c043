#include "apply/seat.hpp"

#include <fmt/core.h>

#include "base/checksum.hpp"
#include "base/copied_file.hpp"
#include "base/log.hpp"
#include "base/mysql.hpp"
#include "base/text.hpp"
#include "channel/far_readers.hpp"

namespace adit {
namespace {

constexpr Milliseconds standby_period{250};

/// A machine that dies closes no connection, and by default the server would hold its claim for two hours.
constexpr const char* notice_a_dead_client =
    "SELECT set_config('tcp_keepalives_idle', '10', false), set_config('tcp_keepalives_interval', '5', "
    "false), "
    "set_config('tcp_keepalives_count', '3', false), set_config('tcp_user_timeout', '25000', false)";

}  // namespace

Seat::Seat(Target& target, const Settings& settings, const std::string& apply, const std::string& pipeline,
           const std::function<void(const Error&)>& on_standby)
    : target_(target), settings_(settings), url_(settings.target(apply)), share_(Share::of(settings, apply)) {
  if (settings.is_far() && target.dialect().name == "postgresql") target.query(notice_a_dead_client, 4);
  for (const bool may_wait = on_standby && settings.applies().size() == 1;;
       pause_or_give_up(standby_period)) {
    try {
      claim(share_.claim_key(pipeline));
      break;
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy || !may_wait) throw;
    }
    if (std::exchange(stood_by_, true)) continue;
    const Error waiting(Fault::Busy,
                        fmt::format("standing by, while another apply{} is at work on {}",
                                    share_.is_all() ? "" : " of share " + share_.text(), url_.shown),
                        "ask that one; this one takes over when it ends");
    log::warn(waiting.cause());
    on_standby(waiting);
  }
  if (stood_by_) log::info("taking over");
}

void Seat::claim(const std::string& key) {
  target_.claim(key);
  // SQLite has no lock that lasts between transactions.
  if (!settings_.is_far() || url_.engine != "sqlite") return;
  lock_ = FileLock::try_for(fmt::format(
      "{}-adit-{:08x}.lock", std::filesystem::canonical(url_.address).string(), checksum(key) >> 32));
  if (lock_) return;
  throw Error(Fault::Busy, "another apply of this pipeline is at work on " + url_.shown,
              "stop it first, or give each apply its own target");
}

/// The same from every machine, and after a failover of the server, but another for a copy of the database.
std::string Seat::name_of_target() const {
  std::vector<std::string> facts = {Path(url_.address).stem(), host_name()};
  if (url_.engine == "sqlite") {
    facts[1] += std::filesystem::canonical(url_.address).string();
  } else if (url_.engine == "mysql") {
    // It has no identity that outlasts a failover.
    facts = {target_.default_schema(),
             target_.query(mysql::instance_query, 1).at(0).at(0) + target_.default_schema()};
  } else if (url_.engine == "odbc" && url_.dialect != "postgresql") {
    facts = {url_.dialect, url_.shown};
  } else {
    facts = target_
                .query(
                    "SELECT datname, system_identifier || ' ' || oid || ' ' || current_schema() "
                    "FROM pg_control_system(), pg_database WHERE datname = current_database()",
                    2)
                .at(0);
  }
  const std::string prefix(channel::far_prefix);
  const std::string named = prefix + lower(cut_to(facts[0], 40));
  return fmt::format("{}-{:06x}", channel::is_far_reader(named) ? named : prefix + "target",
                     checksum(facts[1]) >> 40);
}

channel::Role Seat::role() const {
  channel::Role role{channel::own_reader_name(settings_), stood_by_};
  if (settings_.applies().size() != 1) return role;
  // Whoever has the seat then is one reader to mine, so that one that has died holds nothing back.
  if (!share_.is_all() || lower(settings_.text("APPLY_FROM")).starts_with("nats:")) {
    if (!settings_.has("READER_NAME")) role.reader = name_of_target();
    role.shared = true;
  }
  if (!share_.is_all()) role.reader = channel::reader_of_share(role.reader, share_.number, share_.count);
  return role;
}

}  // namespace adit

// One fault after another, on each pair of source and target. ADIT_TEST_FAULTS is their number, and
// ADIT_TEST_SEED chooses their order and details; where exactly a kill lands is up to the scheduler.
#include <algorithm>
#include <functional>

#include "tests/faults/rig.hpp"
#include "tests/support/mysql_server.hpp"
#include "tests/support/postgres_server.hpp"

namespace adit::test {
namespace {

const Lines failpoints = {"trail_written", "trail_synced",    "trail_file_made", "source_confirmed",
                          "apply_written", "apply_committed", "csv_synced",      "csv_checkpointed",
                          "csv_renamed",   "load_begun",      "load_written",    "load_closed"};

unsigned from_environment(const char* name, unsigned otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? static_cast<unsigned>(std::stoul(value)) : otherwise;
}

void kill_and_start(Rig& rig, Part part) {
  rig.kill(part);
  rig.start(part);
}

// Returns the process that died there, and leaves it down.
Part die_at(Rig& rig, const std::string& failpoint) {
  INFO(failpoint);
  const Part part = failpoint.starts_with("apply") ? Part::apply : Part::mine;
  const bool loads = failpoint.starts_with("load");
  rig.kill(part);
  rig.start(part, fmt::format("ADIT_FAILPOINT={}:{}", failpoint, loads ? 1 : 1 + rig.pick(3)));
  if (loads) rig.reload();
  const Outcome outcome = rig.wait_for_end(part);
  INFO(outcome);
  REQUIRE(outcome.status == 128 + SIGKILL);
  return part;
}

void fill_disk(Rig& rig, Part part) {
  // Beside a server, apply writes only its small status file.
  const bool writes_little = part == Part::apply && rig.route().target.engine != Engine::sqlite;
  rig.kill(part);
  rig.start(part,
            fmt::format("ADIT_TEST_DISK_ROOM={}", rig.pick(size_t{64} << rig.pick(writes_little ? 3 : 11))));
  if (part == Part::mine && rig.pick(2) == 0) rig.reload();
  const Outcome outcome = rig.wait_for_end(part);
  REQUIRE(outcome == Refusal{1, {}});
  CHECK_MESSAGE((outcome.err == Containing{"space"} || outcome.err == Containing{"full"}), outcome.err);
  rig.start(part);
}

void cut_power_and_start(Rig& rig) {
  CHECK(rig.cut_power() > 0);
  rig.start(Part::mine);
  rig.start(Part::apply);
  rig.wait_until_connected();
}

void lose_power(Rig& rig) {
  rig.wait_for_delivery();
  rig.pause();
  rig.kill(Part::mine);
  rig.kill(Part::apply);
  cut_power_and_start(rig);
}

void lose_power_at_failpoint(Rig& rig) {
  rig.wait_for_delivery();
  const Part dead = die_at(rig, failpoints[rig.pick(failpoints.size())]);
  rig.kill(dead == Part::mine ? Part::apply : Part::mine);
  cut_power_and_start(rig);
}

// What a killed process left unsynced is still at risk once the next one has built on it.
void lose_power_after_restart(Rig& rig) {
  rig.start(die_at(rig, rig.pick(2) == 0 ? "trail_written" : "csv_renamed"));
  lose_power(rig);
}

void crash(Rig& rig, const Endpoint& end) {
  rig.wait_until_connected();
  rig.pause();
  const auto crash_and_start = [](auto& server) {
    server.crash();
    server.start();
  };
  end.server != nullptr ? crash_and_start(*end.server) : crash_and_start(*end.mysql_server);
  if (&end == &rig.route().source) rig.start_writer();
  rig.wait_for_delivery();
}

// Adit's sessions are those of its own user.
bool kill_mysql_sessions(Database& database) {
  bool killed = false;
  for (const std::string& id :
       database.lines("SELECT id FROM information_schema.processlist WHERE user = 'adit'")) {
    try {
      database.execute("KILL " + id);
      killed = true;
    } catch (const std::runtime_error&) {
      // It has ended meanwhile.
    }
  }
  return killed;
}

void drop_connections(Rig& rig) {
  rig.wait_until_connected();
  if (rig.pick(2) == 0) rig.reload();
  rig.pause();
  for (Database* database : {&rig.pipeline().source(), &rig.pipeline().target()}) {
    if (database->engine() == Engine::sqlite) continue;
    wait_until("a connection is dropped", [&] {
      if (database->engine() == Engine::mysql) return kill_mysql_sessions(*database);
      return database->number(
                 "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity "
                 "WHERE application_name = 'adit'") > 0;
    });
  }
  rig.wait_for_delivery();
}

struct Fault {
  std::string name;
  std::function<void(Rig&)> strike;
  std::function<bool(const Route&)> suits = [](const Route&) { return true; };
};

// A kind that is here twice strikes twice as often.
std::vector<Fault> all_faults() {
  const auto source_is_server = [](const Route& route) { return route.source.engine != Engine::sqlite; };
  const auto target_is_server = [](const Route& route) { return route.target.engine != Engine::sqlite; };
  const Fault kill_mine{"kill -9 of mine", [](Rig& rig) { kill_and_start(rig, Part::mine); }};
  const Fault power_at_failpoint{"power loss at a failpoint", lose_power_at_failpoint};
  std::vector<Fault> faults = {
      kill_mine,
      kill_mine,
      {"kill -9 of apply", [](Rig& rig) { kill_and_start(rig, Part::apply); }},
      {"full disk under mine", [](Rig& rig) { fill_disk(rig, Part::mine); }},
      {"full disk under apply", [](Rig& rig) { fill_disk(rig, Part::apply); }},
      {"power loss", lose_power},
      power_at_failpoint,
      power_at_failpoint,
      {"power loss after a restart", lose_power_after_restart},
      {"crash of the source", [](Rig& rig) { crash(rig, rig.route().source); }, source_is_server},
      {"crash of the target", [](Rig& rig) { crash(rig, rig.route().target); }, target_is_server},
      {"dropped connections", drop_connections,
       [=](const Route& route) { return source_is_server(route) || target_is_server(route); }}};
  for (const std::string& failpoint : failpoints) {
    faults.push_back(
        {"failpoint " + failpoint, [failpoint](Rig& rig) { rig.start(die_at(rig, failpoint)); }});
  }
  return faults;
}

// Deals faults as cards from shuffled decks, so that even a short run has nearly every kind.
class Deck {
 public:
  explicit Deck(unsigned seed) : random_(seed) {}

  Fault draw(const Route& route) {
    const auto suits = [&](const Fault& fault) { return fault.suits(route); };
    if (std::none_of(cards_.begin(), cards_.end(), suits)) {
      for (Fault& fault : all_faults()) cards_.push_back(std::move(fault));
      std::shuffle(cards_.begin(), cards_.end(), random_);
    }
    const auto found = std::find_if(cards_.begin(), cards_.end(), suits);
    Fault fault = std::move(*found);
    cards_.erase(found);
    return fault;
  }

 private:
  std::mt19937 random_;
  std::vector<Fault> cards_;
};

void strike_each(const std::vector<std::pair<std::string, Route>>& routes, unsigned usual_total,
                 bool wal_engine = false) {
  const unsigned total = from_environment("ADIT_TEST_FAULTS", usual_total);
  const unsigned seed = from_environment("ADIT_TEST_SEED", 1);
  CAPTURE(seed);
  Deck deck(seed);
  std::map<std::string, int> counts;
  std::int64_t entries = 0;
  unsigned struck = 0;
  for (unsigned index = 0; index < routes.size(); ++index) {
    INFO(routes[index].first);
    Rig rig(routes[index].second, seed + index, wal_engine);
    std::string previous = "the start";
    while (struck < std::size_t{total} * (index + 1) / routes.size()) {
      const Fault fault = deck.draw(rig.route());
      ++struck;
      INFO("fault ", struck, ": ", fault.name, ", after ", previous);
      if (rig.pick(16) == 0) rig.write_much();
      // Otherwise the fault may strike while the last one is still being recovered from.
      if (rig.pick(4) == 0) rig.wait_for_delivery();
      rig.pause();
      fault.strike(rig);
      rig.check_what_is_visible();
      ++counts[fault.name];
      previous = fault.name;
    }
    entries += rig.finish();
  }
  for (const auto& count : counts) fmt::print("{:6} {}\n", count.second, count.first);
  fmt::print("{:6} faults with seed {}, while {} entries were written\n", struck, seed, entries);
}

TEST_CASE("nothing is lost, repeated or half visible through a seeded series of faults") {
  PostgresServer source;
  PostgresServer target;
  // The route that suits every fault comes last, and takes those that the others had to leave.
  strike_each({{"SQLite to SQLite", {Engine::sqlite, Engine::sqlite}},
               {"SQLite to PostgreSQL", {Engine::sqlite, target}},
               {"PostgreSQL to SQLite", {source, Engine::sqlite}},
               {"PostgreSQL to PostgreSQL", {source, target}}},
              24);
}

TEST_CASE("the same holds with the WAL engine") {
  PostgresServer source;
  strike_each({{"PostgreSQL's WAL to SQLite", {source, Engine::sqlite}}}, 12, true);
}

TEST_CASE("the same holds with MySQL at each end") {
  MysqlServer source;
  MysqlServer target;
  strike_each({{"MySQL to MySQL", {source, target}}}, 8);
}

}  // namespace
}  // namespace adit::test

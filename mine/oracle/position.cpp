#include "mine/oracle/position.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/bytes.hpp"
#include "change/table_json.hpp"
#include "config/name.hpp"

namespace adit::oracle {
namespace {

constexpr int position_version = 1;

/// Calls `visit` on each number, in the stored order.
template <typename Stored, typename Visit>
void visit_numbers(Stored& position, const Visit& visit) {
  for (auto* point : {&position.front, &position.cursor}) {
    visit(point->mark.group.sequence);
    visit(point->mark.group.block);
    visit(point->mark.records);
    visit(point->restart.sequence);
    visit(point->restart.block);
  }
  visit(position.round);
  visit(position.first_scn);
  visit(position.first_created);
  visit(position.last_created);
  visit(position.created_sequence);
  visit(position.reviewed);
}

}  // namespace

std::string Position::encode() const {
  std::string detail;
  detail.reserve(64);
  put_varint(detail, position_version);
  visit_numbers(*this, [&](auto number) { put_varint(detail, number); });
  return detail;
}

Position Position::decode(const std::string& detail) {
  Position position;
  if (detail.empty()) return position;
  Cursor numbers(detail);
  require_version(static_cast<int64_t>(numbers.varint()), position_version, "the position in Oracle's logs");
  visit_numbers(position,
                [&]<typename Number>(Number& number) { number = static_cast<Number>(numbers.varint()); });
  return position;
}

TableNotes TableNotes::of(const Table& table) {
  const auto stored = nlohmann::json::parse(table.source_notes);
  require_version(stored.at("version").get<int64_t>(), position_version, "the notes on " + table.name.text());
  TableNotes notes;
  stored.at("dictionary_scn").get_to(notes.dictionary_scn);
  stored.at("watched_from").get_to(notes.watched_from);
  stored.at("segments").get_to(notes.segments);
  stored.at("width").get_to(notes.width);
  stored.at("round").get_to(notes.round);
  const auto after = stored.at("after").get<std::array<uint32_t, 3>>();
  notes.after = {{after[0], after[1]}, after[2]};
  if (!stored.contains("hold")) return notes;
  const nlohmann::json& hold = stored.at("hold");
  const auto restart = hold.at("restart").get<std::array<uint32_t, 2>>();
  notes.hold = {hold.at("since").get<int64_t>(),
                hold.at("until").get<int64_t>(),
                hold.at("by_ddl").get<bool>(),
                {restart[0], restart[1]}};
  hold.at("renames").get_to(notes.hold->renames);
  return notes;
}

std::string TableNotes::encode() const {
  nlohmann::json stored = {{"version", position_version},
                           {"dictionary_scn", dictionary_scn},
                           {"watched_from", watched_from},
                           {"segments", segments},
                           {"width", width},
                           {"round", round},
                           {"after", {after.group.sequence, after.group.block, after.records}}};
  if (hold) {
    stored["hold"] = {{"since", hold->since},
                      {"until", hold->until},
                      {"by_ddl", hold->by_ddl},
                      {"restart", {hold->restart.sequence, hold->restart.block}},
                      {"renames", hold->renames}};
  }
  return stored.dump();
}

std::optional<Error> hold_of(const Table& table) {
  const TableNotes notes = TableNotes::of(table);
  if (!notes.hold) return std::nullopt;
  const Hold& hold = *notes.hold;
  if (hold.until != 0) {
    return Error(
        Fault::NeedsAdministrator,
        fmt::format("its changes between SCN {} and its DDL at SCN {} wait for a dictionary of that time",
                    hold.since, hold.until),
        fmt::format("export one as of SCN {0}, and SET MINE_DICTIONARY to it; or give them up, with "
                    "UNPREPARE TABLE {1} and PREPARE TABLE {1} AS OF {2}",
                    hold.until - 1, typed(table.prepared_as), hold.until + 1));
  }
  if (hold.by_ddl) {
    return Error(
        Fault::NeedsAdministrator, fmt::format("stopped by DDL at SCN {}", hold.since),
        "SET MINE_DICTIONARY to a newer dictionary; its changes wait in the logs until those reach past "
        "that dictionary's SCN");
  }
  return Error(
      Fault::NeedsAdministrator,
      fmt::format("it waits until the logs reach past the dictionary's SCN {}, and so show that no DDL "
                  "came before that",
                  notes.dictionary_scn),
      fmt::format("add those logs, or give a dictionary as of SCN {}", hold.since));
}

Error redo_gap(const std::string& cause, const std::string& cure) {
  return {Fault::Gap, "gap: " + cause,
          !cure.empty()
              ? cure
              : "put the log into the folder; or give up the changes between, with UNPREPARE ALL and "
                "then PREPARE AS OF a later SCN"};
}

}  // namespace adit::oracle

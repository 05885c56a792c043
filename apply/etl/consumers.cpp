#include "apply/etl/consumers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "ddlgen/etl/queries.hpp"

namespace adit::etl {

Error refusal(Fault fault, const std::string& text) {
  const size_t end = std::min(text.rfind("; "), text.size());
  return {fault, text.substr(0, end), text.substr(std::min(end + 2, text.size()))};
}

void run_phrase(Target& target, const std::string& name, const Target::Reading& reading) {
  // Some engines choose a transaction's isolation ahead of it.
  if (name == "begin_reading") run_phrase(target, "isolate_reading");
  if (const std::string sql = target.dialect().phrase(name, {{"adit", "adit_"}}); !sql.empty())
    target.run(sql, reading);
}

Extent Consumers::extent() {
  const Target::Rows rows =
      target_.query("SELECT purged_scn, applied_scn FROM adit_position WHERE pipeline = :1", 2, {pipeline_});
  if (rows.empty()) return {};
  return {to_integer(rows[0][0]).value_or(0), to_integer(rows[0][1]).value_or(0)};
}

std::vector<Consumer> Consumers::all() {
  std::vector<Consumer> consumers;
  for (const auto& row : target_.query("SELECT name, low_scn, high_scn, revision FROM adit_consumers WHERE "
                                       "pipeline = :1 ORDER BY low_scn, name",
                                       4, {pipeline_})) {
    consumers.push_back(
        {row[0], to_integer(row[1]).value_or(0), to_integer(row[2]).value_or(0), to_integer(row[3])});
  }
  return consumers;
}

std::optional<Consumer> Consumers::find(const Name& name) {
  std::vector<Consumer> matches = all();
  std::erase_if(matches, [&](const Consumer& consumer) { return !name.matches(consumer.name); });
  if (const auto exact = std::ranges::find(matches, name.text, &Consumer::name); exact != matches.end())
    return *exact;
  if (matches.size() > 1) {
    throw Error(
        Fault::AmbiguousName,
        fmt::format("{} could mean the consumer {} or {}", name.text, matches[0].name, matches[1].name),
        "write it exactly");
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

Consumer Consumers::require(const Name& name) {
  if (const std::optional<Consumer> found = find(name)) return *found;
  throw refusal(Fault::NotConfigured, no_consumer(name.text));
}

Consumer Consumers::create(const std::string& name, std::optional<Scn> after) {
  target_.begin();
  run_phrase(target_, "hold_purge");
  const Extent held = extent();
  const Scn scn = after.value_or(held.purged_scn);
  if (scn < held.purged_scn || scn > held.applied_scn) {
    throw Error(Fault::Gap, fmt::format("a consumer cannot start after SCN {}", scn),
                fmt::format("name an SCN from {}, up to which rows are purged, to {}, the last applied",
                            held.purged_scn, held.applied_scn));
  }
  target_.execute(
      fmt::format("INSERT INTO adit_consumers (pipeline, name, low_scn, high_scn) VALUES (:1, :2, {0}, {0})",
                  scn),
      {pipeline_, name});
  target_.commit();
  return {name, scn, scn};
}

void Consumers::drop(const Consumer& consumer) {
  target_.execute("DELETE FROM adit_consumers WHERE pipeline = :1 AND name = :2", {pipeline_, consumer.name});
}

Consumer Consumers::extend_window(const Consumer& consumer) {
  return move(
      consumer,
      "high_scn = (SELECT applied_scn FROM adit_position p WHERE p.pipeline = adit_consumers.pipeline)");
}

Consumer Consumers::purge_window(const Consumer& consumer) {
  return move(consumer, "low_scn = high_scn");
}

Consumer Consumers::move(const Consumer& consumer, const std::string& assignment) {
  if (consumer.revision) {
    throw Error(Fault::Refused,
                fmt::format("{} is a table that Adit keeps, which would lose changes", consumer.name),
                "ETL CURRENT RUN and ETL HISTORY RUN move its window");
  }
  const int64_t moved = target_.execute(
      fmt::format("UPDATE adit_consumers SET {} WHERE pipeline = :1 AND name = :2 AND low_scn >= "
                  "(SELECT purged_scn FROM adit_position p WHERE p.pipeline = adit_consumers.pipeline)",
                  assignment),
      {pipeline_, consumer.name});
  Consumer after = require({consumer.name, true});
  if (moved == 0) throw refusal(Fault::Gap, behind_the_purge(consumer.name));
  return after;
}

}  // namespace adit::etl

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "apply/etl/purge.hpp"
#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/session.hpp"
#include "console/target_view.hpp"

namespace adit {
namespace {

using etl::Consumer;

std::string window_text(const Consumer& consumer) {
  return consumer.low_scn >= consumer.high_scn
             ? fmt::format("an empty window at SCN {}", consumer.low_scn)
             : fmt::format("the commits after SCN {} up to {}", consumer.low_scn, consumer.high_scn);
}

void report_window(Session& session, const Consumer& consumer) {
  session.report().put("name", consumer.name);
  session.report().put("low_scn", consumer.low_scn);
  session.report().put("high_scn", consumer.high_scn);
  log::info(fmt::format("{} has {}.", consumer.name, window_text(consumer)));
}

/// The end of a command about one consumer, which lives in one target.
Action on_consumers(Words& words, const std::function<void(Session&, etl::Consumers&)>& work) {
  return {[work, process = parse_on(words)](Session& session) {
    const Settings settings = session.config().settings;
    with_kit(settings, applies_named(settings, process).front(),
             [&](etl::Kit& kit) { work(session, kit.consumers()); });
  }};
}

Action parse_create_consumer(Words& words) {
  const Name name = parse_consumer_name(words);
  std::optional<Scn> after;
  bool now = false;
  if (words.accept("AFTER") && !(now = words.accept("NOW"))) {
    after = to_integer(words.value("an SCN"));
    if (!after) throw words.mistake("an SCN is a whole number");
  }
  return on_consumers(words, [=](Session& session, etl::Consumers& consumers) {
    const std::optional<Consumer> known = consumers.find(name);
    if (known) log::info(fmt::format("The consumer {} exists, and stays where it is.", known->name));
    report_window(session,
                  known ? *known : consumers.create(name.text, now ? consumers.extent().applied_scn : after));
  });
}

Action parse_drop_consumer(Words& words) {
  return on_consumers(words, [name = parse_consumer_name(words)](Session&, etl::Consumers& consumers) {
    const std::optional<Consumer> known = consumers.find(name);
    if (!known) return log::info(fmt::format("There is no consumer {}.", name.text));
    consumers.drop(*known);
    log::info(fmt::format("Dropped the consumer {}.{}", known->name,
                          known->revision ? " Its table stays as it is, and is no longer kept." : ""));
  });
}

template <Consumer (etl::Consumers::*Move)(const Consumer&)>
Action parse_window_move(Words& words) {
  return on_consumers(words,
                      [name = parse_consumer_name(words)](Session& session, etl::Consumers& consumers) {
                        report_window(session, (consumers.*Move)(consumers.require(name)));
                      });
}

void list_consumers(Session& session) {
  const Settings settings = session.config().settings;
  Report& report = session.report();
  report.put("consumers", Json::array());
  for (const std::string& apply : applies_named(settings, "")) {
    with_kit(settings, apply, [&](etl::Kit& kit) {
      const std::vector<Consumer> consumers = kit.consumers().all();
      const etl::Extent held = kit.consumers().extent();
      report.print(fmt::format("{} is at SCN {}, is purged up to SCN {}, and has {} consumer{}.\n", apply,
                               held.applied_scn, held.purged_scn, consumers.size(),
                               consumers.size() == 1 ? "" : "s"));
      for (const Consumer& consumer : consumers) {
        const bool behind = consumer.low_scn < held.purged_scn;
        report.row("consumers",
                   {{"name", consumer.name},
                    {"process", apply},
                    {"low_scn", consumer.low_scn},
                    {"high_scn", consumer.high_scn},
                    {"applied_scn", held.applied_scn},
                    {"purged_scn", held.purged_scn},
                    {"kept_table", consumer.revision.has_value()}},
                   fmt::format("  {}: {}{}", consumer.name,
                               consumer.revision ? fmt::format("a table, kept up to SCN {}", consumer.low_scn)
                                                 : window_text(consumer),
                               behind ? "; BEHIND THE PURGE" : ""));
      }
    });
  }
}

void purge_target(Session& session, const std::string& apply, etl::Kit& kit,
                  std::optional<Milliseconds> age) {
  etl::PurgeOutcome outcome;
  {
    Activity activity;
    outcome = etl::purge_stage(kit, age, [&](const etl::PurgeOutcome& so_far) {
      activity.show(fmt::format("Purging: {} rows", so_far.rows));
    });
  }
  session.report().row(
      "targets",
      {{"process", apply},
       {"purged_scn", outcome.purged_scn},
       {"rows", outcome.rows},
       {"partitions", outcome.partitions},
       {"held_by", outcome.held_by.empty() ? Json() : Json(outcome.held_by)}},
      fmt::format(
          "{}: purged {} rows{}, up to SCN {}.{}", apply, outcome.rows,
          outcome.partitions == 0 ? "" : fmt::format(" and {} partitions", outcome.partitions),
          outcome.purged_scn,
          outcome.held_by.empty() ? "" : fmt::format(" The consumer {} needs the rest.", outcome.held_by)));
  if (!age && kit.consumers().all().empty())
    log::warn("without a consumer nothing says which rows have been read; create one, or add OLDER THAN");
}

Action parse_purge_stage(Words& words) {
  std::optional<Milliseconds> age;
  if (words.accept("OLDER")) {
    words.choose({"THAN"});
    const std::string text = words.value("an age");
    try {
      age = parse_duration("OLDER THAN", text);
    } catch (const Error& error) {
      throw Error(Fault::Syntax, error.cause(), error.cure());
    }
  }
  return {[age, process = parse_on(words)](Session& session) {
    const Settings settings = session.config().settings;
    for (const std::string& apply : applies_named(settings, process))
      with_kit(settings, apply, [&](etl::Kit& kit) { purge_target(session, apply, kit, age); });
  }};
}

}  // namespace

std::vector<Command> consumer_commands() {
  return {
      {"CREATE CONSUMER", "name [AFTER {scn | NOW}] [ON process]",
       "Registers a reader of the stage tables, which holds the purge back until it has read their rows. It "
       "starts before the oldest rows, with an empty window. A consumer lives in one target: by default the "
       "first apply's.",
       parse_create_consumer},
      {"DROP CONSUMER", "name [ON process]",
       "Forgets a consumer. If it is that of a `_current` or `_history` table, the table stays.",
       parse_drop_consumer},
      {"EXTEND WINDOW", "name [ON process]",
       "Makes a consumer's window end at the last commit applied. Until the next EXTEND or PURGE WINDOW, ETL "
       "CHANGES and ETL NET give the same rows every time.",
       parse_window_move<&etl::Consumers::extend_window>},
      {"PURGE WINDOW", "name [ON process]",
       "Declares a consumer's window read, which leaves it empty. It deletes no row.",
       parse_window_move<&etl::Consumers::purge_window>},
      {"LIST CONSUMERS", "", "Prints each target's consumers with their windows, the slowest first.",
       [](Words&) -> Action { return {list_consumers}; }},
      {"PURGE STAGE", "[OLDER THAN 7d] [ON process]",
       "Deletes the stage rows that every consumer has read, in batches beside a running apply. `OLDER THAN` "
       "also keeps the rows of later commits. With neither a consumer nor an age, it deletes nothing. "
       "STAGE_RETENTION makes apply do this by itself.",
       parse_purge_stage}};
}

}  // namespace adit

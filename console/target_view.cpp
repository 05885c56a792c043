#include "console/target_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/ledger.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "config/registry.hpp"

namespace adit {

std::string parse_on(Words& words) {
  return words.accept("ON") ? upper(words.value(wanted::apply)) : "";
}

Name parse_consumer_name(Words& words) {
  constexpr size_t longest = 200;
  const std::string word = words.raw("a consumer's name");
  Name name{Words::unquote(word), word[0] == '"'};
  if (name.empty() || name.text.size() > longest)
    throw words.mistake(fmt::format("a consumer's name has from 1 to {} bytes", longest));
  return name;
}

std::vector<std::string> applies_named(const Settings& settings, const std::string& process) {
  std::vector<std::string> applies = process.empty() ? settings.applies() : std::vector{process};
  settings.target(applies.empty() ? "APPLY" : applies.front());
  return applies;
}

void with_kit(const Settings& settings, const std::string& apply,
              const std::function<void(etl::Kit&)>& work) {
  RegistryFile registry_file(settings);
  if (!registry_file.exists())
    throw Error(Fault::NotConfigured, "no table is prepared", "run PREPARE and SYNC first");
  const std::string pipeline = registry_file.load().pipeline;
  const Clock::time_point deadline = Clock::now() + settings.duration("LOCK_WAIT");
  while (true) {
    try {
      const std::unique_ptr<Target> target = open_target(settings.target(apply));
      if (!Ledger::is_set_up(*target, pipeline)) const Ledger ledger(*target, pipeline, apply);
      etl::Kit kit(*target, pipeline);
      return work(kit);
    } catch (const Error& error) {
      if (error.fault() != Fault::Busy || Clock::now() >= deadline) throw;
    }
    pause_or_give_up(Milliseconds(50));
  }
}

std::vector<etl::Stage> stages_named(const Config& config, const etl::Kit& kit, const Subject& subject) {
  std::vector<etl::Stage> stages = kit.stages();
  if (stages.empty()) {
    throw Error(Fault::UnknownTable, "the target has no stage table yet",
                "run SYNC first; a table that is prepared AS MIRROR gets none");
  }
  NameIndex names = config.name_index();
  for (const etl::Stage& stage : stages) {
    names.add(stage.layout.prepared_as);
    names.add(stage.layout.source);
  }
  const TableName scope = names.require(subject, "with a stage table in the target");
  const auto was_prepared = [&](const etl::Stage& stage) { return within(stage.layout.prepared_as, scope); };
  const bool renamed = std::ranges::none_of(stages, was_prepared);
  std::erase_if(stages, [&](const etl::Stage& stage) {
    if (renamed) return stage.layout.source != scope;
    if (!was_prepared(stage)) return true;
    if (stage.revision != 0 || subject.is_table()) return false;
    log::warn(
        fmt::format("{} is left out, because apply has not recorded the key and past of its stage table; run "
                    "SYNC with the table prepared",
                    stage.layout.prepared_as.text()));
    return true;
  });
  if (stages.empty() || stages.front().revision == 0) {
    throw Error(Fault::StageTable, "apply has not yet recorded the keys and past of the stage tables",
                "run SYNC once, with the tables prepared");
  }
  return stages;
}

Activity::~Activity() {
  log::progress("");
}

void Activity::show(const std::string& line) {
  if (stop_requested()) pause_or_give_up({});
  if (drawn_.due() && !log::progress(line) && remarked_.due()) log::info(line);
}

}  // namespace adit

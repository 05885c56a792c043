#include "apply/rehearsal.hpp"

#include <fmt/core.h>

#include "apply/ledger.hpp"
#include "apply/mirror/output.hpp"
#include "apply/stage_output.hpp"
#include "base/log.hpp"

namespace adit {

void rehearse(const Settings& settings, const std::string& apply, Target& target, Scn commit_scn) {
  log::info(fmt::format("SCN {} has rows before a change of shape, so its DDL runs first", commit_scn));
  const Registry registry = RegistryFile(settings).load();
  ShareOfTables share(Share::of(settings, apply), registry);
  const Scn position = Ledger::position_in(target, registry.pipeline, Share::of(settings, apply));
  trail::Reader reader({settings.data_dir(), registry.pipeline}, apply, position);
  TargetWork work(target);
  StageTables tables(target, registry.pipeline);
  StageOutput stages(work, tables, registry, reader, position, std::nullopt);
  mirror::Output mirrors(work, registry, reader);
  mirrors.rehearses = true;
  while (reader.commit_scn() < commit_scn && !stop_requested()) {
    const trail::Item item = reader.next();
    if (item == trail::Item::End) break;
    const bool defines = item == trail::Item::Definition;
    if ((!defines && item != trail::Item::Change) || !share.has(reader.table().id)) continue;
    if (mirror::is_mirror_on(apply, reader.table(), registry)) {
      if (defines && !mirrors.knows_definition()) mirrors.take_definition();
      if (!defines) mirrors.rehearse_change();
    } else {
      if (defines && !stages.knows_definition()) stages.take_definition();
      if (!defines) stages.rehearse_change();
    }
  }
  if (reader.commit_scn() >= commit_scn) mirrors.end_rehearsal(commit_scn);
  work.ready().commit();
}

}  // namespace adit

#include "publish/feed.hpp"

namespace adit {

Feed::Feed(const Settings& settings, const std::string& name, Scn after)
    : registry_file_(settings),
      registry_(registry_file_.load()),
      reader_({settings.data_dir(), registry_.pipeline}, name, after),
      after_(after) {}

trail::Item Feed::next() {
  const trail::Item item = reader_.next();
  const Scn scn = reader_.transaction().commit_scn;
  if (item == trail::Item::Change) position_ = {scn, reader_.sequence()};
  if (item == trail::Item::Event) {
    event_ = reader_.event();
    event_.description.resize(std::min(event_.description.size(), event_.description.find(", default '")));
    position_ = std::max(Position{scn, reader_.sequence(), Position::first_event_part},
                         Position{position_.commit_scn, position_.sequence, position_.part + 1});
  }
  return item;
}

bool Feed::refresh() {
  if (!registry_file_.changed()) return false;
  registry_ = registry_file_.load();
  return true;
}

NameIndex captured_names(const Settings& settings, const Registry& registry) {
  Config config(settings.ddc_file());
  config.settings = settings;
  NameIndex names = config.name_index();
  registry.add_names(names);
  return names;
}

Subject as_captured(const Subject& subject, const NameIndex& names, const Registry& registry) {
  if (names.find(subject)) return subject;
  for (const CapturedTable& entry : registry.tables) {
    if (entry.active() && subject.table.matches(entry.last_name.table) &&
        (subject.schema.empty() || subject.schema.matches(entry.last_name.schema)))
      return {{entry.table.prepared_as.schema, true}, {entry.table.prepared_as.table, true}};
  }
  return subject;
}

trail::FileHeader oldest_header(const trail::Folder& folder) {
  for (const uint32_t number : folder.files()) {
    try {
      return trail::BlockFile(folder, number).header();
    } catch (const Error&) {
      if (std::filesystem::exists(folder.file(number))) throw;  // Otherwise mine has just deleted it.
    }
  }
  return {};
}

}  // namespace adit

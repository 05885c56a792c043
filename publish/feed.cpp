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

#include "publish/subscription.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit {
namespace {

/// After a kill, the deliveries of at most this long are repeated.
constexpr Milliseconds subscriber_save_period{200};
/// A new commit ends the wait at once; this bounds only how late a stop is noticed.
constexpr Milliseconds subscriber_idle_wait{100};

FileLock lock_subscriber(const BookmarkFile& file) {
  make_folders(file.lock_path().parent_path());
  std::optional<FileLock> lock = FileLock::try_for(file.lock_path());
  if (lock) return std::move(*lock);
  throw Error(Fault::Process,
              fmt::format("{} is being read already, by process {}", file.reader(),
                          FileLock::holder(file.lock_path()).value_or(0)),
              "stop that one first, or use another name");
}

}  // namespace

Subscription::Subscription(const Settings& settings, const SubscriptionRequest& request)
    : file_(settings, subscriber_reader(request.name)) {
  const Registry registry = RegistryFile(settings).load();
  if (registry.start.epoch == 0)
    throw Error(Fault::NotConfigured, "no table is prepared", "run PREPARE first");
  const NameIndex names = captured_names(settings, registry);
  for (const Subject& table : request.tables)
    tables_.insert(names.require(as_captured(table, names, registry), "that is prepared"));
  lock_ = lock_subscriber(file_);

  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  const std::optional<Bookmark> known = file_.load();
  file_.hold_trail();
  bookmark_ = known.value_or(Bookmark{});
  if (!known) {
    bookmark_.after = std::max(oldest_header(folder).previous_scn,
                               request.from_now ? trail::known_progress(folder.mine_status()).commit_scn : 0);
  }
  taken_ = bookmark_.queues[""].position;
  feed_.emplace(settings, file_.reader(), bookmark_.after);
  file_.save(bookmark_);
}

void Subscription::run(const Handlers& handlers, bool follow) {
  Interval saving(subscriber_save_period);
  // The trail can be released only between transactions.
  bool release_due = false;
  while (!handlers.stopped()) {
    const trail::Item item = feed_->next();
    if (item == trail::Item::Definition) {
      refresh();
      views_.erase(feed_->reader().table().id);
    } else if (item == trail::Item::Change || item == trail::Item::Event) {
      if (feed_->position() > taken_) deliver(handlers, item == trail::Item::Change);
    } else if (item == trail::Item::End && !follow) {
      break;
    }
    if (saving.due() || (release_due && item == trail::Item::Commit)) {
      flush(handlers);
      save();
      refresh();
      release_due = feed_->reader().in_transaction();
    }
    if (item != trail::Item::End) continue;
    flush(handlers);
    feed_->reader().wait(subscriber_idle_wait);
    refresh();
  }
  flush(handlers);
  save();
}

void Subscription::deliver(const Handlers& handlers, bool is_change) {
  const trail::Reader& reader = feed_->reader();
  const auto [entry, is_new] = views_.try_emplace(reader.table().id);
  if (is_new && (tables_.empty() || tables_.contains(reader.table().prepared_as))) {
    const Table table = feed_->registry().with_current_rules(reader.table());
    entry->second = std::make_unique<View>(View{table, all_fields(table), JsonFormat(table)});
  }
  if (!entry->second) return;
  View& view = *entry->second;
  json_.clear();
  if (is_change) {
    view.format.append_change(json_, reader.transaction(), reader.change(), reader.sequence());
  } else {
    view.format.append_event(json_, reader.transaction(), feed_->event(), feed_->position());
  }
  try {
    handlers.take({view.table, view.fields, reader.transaction(), is_change ? &reader.change() : nullptr,
                   feed_->position(), json_});
  } catch (...) {
    flush(handlers);
    save();
    throw;
  }
  taken_ = feed_->position();
  if (handlers.wants_flush()) flush(handlers);
}

void Subscription::refresh() {
  if (feed_->refresh()) views_.clear();
}

void Subscription::flush(const Handlers& handlers) {
  try {
    handlers.flush();
  } catch (...) {
    file_.save(bookmark_);
    throw;
  }
  bookmark_.after = feed_->after();
  bookmark_.queues[""].position = std::max(taken_, Position::end_of(bookmark_.after));
}

void Subscription::save() {
  file_.save(bookmark_);
  if (!feed_->reader().in_transaction()) feed_->reader().acknowledge();
}

void unsubscribe(const Settings& settings, const std::string& name) {
  const BookmarkFile file(settings, subscriber_reader(name));
  std::vector<std::string> names;
  for (const std::string& reader : message_readers(settings)) {
    if (is_subscriber(reader)) names.push_back(reader.substr(reader.find('.') + 1));
  }
  if (std::ranges::count(names, lower(name)) == 0) {
    throw Error(Fault::NotConfigured, "there is no subscriber " + name,
                suggestion(name, names) + "LIST STATUS shows the subscribers");
  }
  const FileLock lock = lock_subscriber(file);
  file.remove();
}

}  // namespace adit

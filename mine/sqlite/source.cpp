#include "mine/sqlite/source.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/sqlite/install.hpp"
#include "mine/sqlite/snapshot.hpp"
#include "mine/sqlite/stream.hpp"

namespace adit::sqlite {
namespace {

class TriggerSource : public Source {
 public:
  explicit TriggerSource(DatabaseUrl url) : url_(std::move(url)) {}

  void connect() override { database_.emplace(url_); }

  bool is_same_database(const DatabaseUrl& other) override { return instance_of(other) == instance_of(url_); }

  bool is_installed_here(const Registry& registry) override {
    const Names names(registry.pipeline);
    return registry.source == "sqlite" && Installer(*database_, names).has_journal();
  }

  Listing list(const Registry& registry) override {
    return list_tables(*database_, Names(registry.pipeline));
  }

  Table describe(const SourceTable& table, bool /*warn*/) override {
    return read_schema(*database_, table.name.table).table;
  }

  void install(Registry& registry, const Installation& installation) override {
    const Names names(registry.pipeline);
    Installer installer(*database_, names);
    const bool anew = registry.source.empty();
    installer.write(installation.lock_wait, [&] {
      if (anew) installer.create_journal(installation.floor);
      SourcePosition now = installer.mark();
      now.epoch = registry.start.epoch + 1;
      if (anew) registry.start = now;
      registry.source = "sqlite";
      for (const TableId id : installation.removed) {
        installer.drop_triggers(names.triggers_of(id));
        registry.at(id).until = now.log;
      }
      for (const TableId id : installation.added) {
        CapturedTable& entry = registry.at(id);
        entry.from = now.log;
        entry.table.object = static_cast<uint64_t>(id);
        installer.create_triggers(read_schema(*database_, entry.table.name.table), id);
      }
    });
    report(registry, installation, names, anew);
  }

  void uninstall(const Registry& registry, Milliseconds lock_wait) override {
    const Names names(registry.pipeline);
    Installer installer(*database_, names);
    installer.write(lock_wait, [&] { installer.drop_all(); });
    log::info(fmt::format("Dropped the triggers and tables {}*.", names.prefix));
  }

  std::unique_ptr<Stream> open_stream(Capture& capture) override { return open_journal(url_, capture); }

  SourcePosition present(const Registry& registry) override {
    const std::string last =
        database_->query("SELECT max(id) FROM " + Names(registry.pipeline).journal).at(0).at(0);
    return {registry.start.epoch, to_integer(last).value_or(0), ""};
  }

  std::unique_ptr<Snapshot> take_snapshot(const Registry& registry, Milliseconds /*patience*/,
                                          const std::function<void()>& /*meanwhile*/) override {
    return take_read_snapshot(url_, Names(registry.pipeline));
  }

 private:
  void report(Registry& registry, const Installation& installation, const Names& names, bool anew) {
    if (anew) {
      log::info(fmt::format("Created the tables {} and {}.", names.journal, names.held));
      log::warn(
          "mine trims its journal in the source now and then, so other programs that write there need a busy "
          "timeout and BEGIN IMMEDIATE");
    }
    for (const TableId id : installation.added)
      log::info(registry.at(id).table.name.text() + ": triggers created");
    for (const TableId id : installation.removed)
      log::info(registry.at(id).table.name.text() + ": triggers dropped");
    if (!installation.loaded.empty() && database_->query("PRAGMA journal_mode").at(0).at(0) != "wal") {
      log::warn(
          "the source is not in WAL mode, so its writers will wait while a load reads it; PRAGMA "
          "journal_mode = WAL avoids that");
    }
  }

  DatabaseUrl url_;
  std::optional<Database> database_;
};

}  // namespace

std::unique_ptr<Source> make_source(const DatabaseUrl& url) {
  return std::make_unique<TriggerSource>(url);
}

}  // namespace adit::sqlite

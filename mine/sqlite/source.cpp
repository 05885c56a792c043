#include "mine/sqlite/source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/sqlite/install.hpp"
#include "mine/sqlite/local.hpp"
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
    listed_ = Names(registry.pipeline);
    listed_text_ = SchemaText(*database_);
    return list_tables(*database_, listed_);
  }

  Table describe(const SourceTable& table, bool /*warn*/) override {
    return read_schema(*database_, listed_text_, table.name.table, listed_).table;
  }

  int64_t execute_local(const Registry& registry, const std::string& sql) override {
    return sqlite::execute_local(*database_, Names(registry.pipeline), sql);
  }

  void install(Registry& registry, const Installation& installation) override {
    const Names names(registry.pipeline);
    Installer installer(*database_, names);
    const bool anew = registry.source.empty();
    installer.write(installation.lock_wait, [&] {
      // Before any trigger is dropped, since the columns' ids come from them.
      const std::vector<TableSchema> schemas = schemas_to_serve(registry, installation, names);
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
      }
      for (const TableSchema& schema : schemas) installer.create_triggers(schema, schema.table.id);
    });
    report(registry, installation, names, anew);
  }

  void uninstall(const Registry& registry, Milliseconds lock_wait) override {
    const Names names(registry.pipeline);
    Installer installer(*database_, names);
    installer.write(lock_wait, [&] { installer.drop_all(); });
    log::info(fmt::format("Dropped the triggers and tables {}*.", names.prefix));
  }

  std::unique_ptr<Stream> open_stream(Capture& capture) override {
    return open_journal(url_, capture, hold_);
  }

  SourcePosition present(const Registry& registry) override {
    const std::string last =
        database_->query("SELECT max(id) FROM " + Names(registry.pipeline).journal).at(0).at(0);
    return {registry.start.epoch, to_integer(last).value_or(0), ""};
  }

  std::unique_ptr<Snapshot> take_snapshot(const Registry& registry, Milliseconds /*patience*/,
                                          const std::function<void()>& /*meanwhile*/) override {
    return take_read_snapshot(url_, Names(registry.pipeline), hold_);
  }

 private:
  /// The tables that get new triggers.
  std::vector<TableSchema> schemas_to_serve(Registry& registry, const Installation& installation,
                                            const Names& names) {
    std::vector<TableSchema> schemas;
    const SchemaText text(*database_);
    const auto add = [&](TableId id, const std::string& name) {
      schemas.push_back(read_schema(*database_, text, name, names));
      schemas.back().table.id = id;
      set_screening(schemas.back().table, registry.at(id).table.screening);
    };
    for (const TableId id : installation.added) add(id, registry.at(id).table.name.table);
    if (installation.screened.empty()) return schemas;
    for (const SourceTable& table : list_tables(*database_, names).tables) {
      const auto id = static_cast<TableId>(table.object);
      if (std::ranges::count(installation.screened, id) > 0) add(id, table.name.table);
    }
    return schemas;
  }

  void report(Registry& registry, const Installation& installation, const Names& names, bool anew) {
    if (anew) {
      log::info(fmt::format("Created the tables {} and {}, and the view {}.", names.journal, names.held,
                            names.seal));
      log::warn(
          "mine trims its journal in the source now and then, so other programs that write there need a busy "
          "timeout and BEGIN IMMEDIATE");
    }
    for (const TableId id : installation.added)
      log::info(registry.at(id).table.name.text() + ": triggers created");
    if (installation.audit_begins)
      log::warn("SQLite does not know who makes a change, so the audit columns will be NULL");
    for (const TableId id : installation.removed)
      log::info(registry.at(id).table.name.text() + ": triggers dropped");
  }

  DatabaseUrl url_;
  std::optional<Database> database_;
  /// As of the last listing, which a table to describe comes from.
  Names listed_{""};
  SchemaText listed_text_;
  JournalHold hold_;
};

}  // namespace

std::unique_ptr<Source> make_source(const DatabaseUrl& url) {
  return std::make_unique<TriggerSource>(url);
}

}  // namespace adit::sqlite

#include "mine/postgresql/source.hpp"

#include "base/log.hpp"
#include "base/postgresql.hpp"
#include "base/text.hpp"
#include "mine/postgresql/install.hpp"
#include "mine/postgresql/local.hpp"
#include "mine/postgresql/requirements.hpp"
#include "mine/postgresql/shape.hpp"
#include "mine/postgresql/snapshot.hpp"
#include "mine/postgresql/stream.hpp"

namespace adit::postgresql {
namespace {

class PostgresqlSource : public Source {
 public:
  explicit PostgresqlSource(DatabaseUrl url) : url_(std::move(url)) {}

  void connect() override {
    catalog_.emplace(url_);
    types_.emplace(*catalog_);
  }

  bool is_same_database(const DatabaseUrl& other) override {
    return Catalog(other).value(instance_query) == catalog_->value(instance_query);
  }

  bool is_installed_here(const Registry& registry) override {
    return fingerprint(*catalog_) == registry.source;
  }

  Listing list(const Registry& registry) override {
    Listing listing;
    for (const Row& row :
         catalog_->query("SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'")) {
      listing.schemas.push_back(row[0]);
    }
    const Relations relations = catalog_->relations(object_name(registry.pipeline));
    for (const Relation& relation : relations.all) listing.tables.push_back(assess(relation, relations));
    return listing;
  }

  Table describe(const SourceTable& table, bool warn) override {
    const std::optional<Shape> shape = read_shape(*catalog_, *types_, table.object);
    if (!shape) throw Error(Fault::UnknownTable, table.name.text() + " has just been dropped", "try again");
    if (warn && !shape->unsent.empty()) log::warn(table.name.text() + ": " + describe_unsent(*shape));
    return shape->table;
  }

  std::vector<OpenTransaction> open_transactions() override {
    std::vector<OpenTransaction> open;
    for (const Row& row : catalog_->query(R"(
        SELECT xid, (1000 * extract(epoch FROM clock_timestamp() - began))::bigint, owner FROM (
          SELECT backend_xid, xact_start,
                 concat_ws(', ', 'process ' || pid, 'user ' || usename, nullif(application_name, ''), state)
          FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND datname = current_database()
          UNION ALL
          SELECT transaction, prepared, format('prepared as %L, user %s', gid, owner)
          FROM pg_prepared_xacts WHERE database = current_database()) AS t (xid, began, owner)
        ORDER BY age(xid) DESC)")) {
      const std::optional<int64_t> age = to_integer(row[1]);
      open.push_back({row[0], age ? std::optional(Milliseconds(*age)) : std::nullopt, row[2]});
    }
    return open;
  }

  int64_t execute_local(const Registry& registry, const std::string& sql) override {
    return postgresql::execute_local(url_, registry, sql);
  }

  void install(Registry& registry, const Installation& installation) override {
    postgresql::install(*catalog_, registry, installation);
  }

  void uninstall(const Registry& registry, Milliseconds lock_wait) override {
    postgresql::uninstall(*catalog_, registry, lock_wait);
  }

  std::unique_ptr<Stream> open_stream(Capture& capture) override {
    return open_log(capture, *catalog_, *types_, lessons_);
  }

  SourcePosition present(const Registry& registry) override {
    // Only flushed log is decoded, and a commit that did not wait for its flush may still lack it. A
    // commit of our own flushes all before it, and makes a running mine record its position at once.
    const std::string end = catalog_->value("SELECT pg_logical_emit_message(true, 'adit', '')");
    return {registry.start.epoch, parse_lsn(end), ""};
  }

  std::unique_ptr<Snapshot> take_snapshot(const Registry& registry, Milliseconds patience,
                                          const std::function<void()>& meanwhile) override {
    return take_slot_snapshot(*catalog_, *types_, object_name(registry.pipeline), patience, meanwhile);
  }

 private:
  DatabaseUrl url_;
  std::optional<Catalog> catalog_;
  std::optional<Types> types_;
  Lessons lessons_;
};

}  // namespace

std::unique_ptr<Source> make_source(const DatabaseUrl& url) {
  return std::make_unique<PostgresqlSource>(url);
}

}  // namespace adit::postgresql

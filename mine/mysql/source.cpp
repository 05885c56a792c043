#include "mine/mysql/source.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "mine/mysql/column_ids.hpp"
#include "mine/mysql/dump.hpp"
#include "mine/mysql/groups.hpp"
#include "mine/mysql/local.hpp"
#include "mine/mysql/requirements.hpp"
#include "mine/mysql/shapes.hpp"
#include "mine/mysql/snapshot.hpp"
#include "mine/mysql/stream.hpp"

namespace adit::mysql {
namespace {

/// InnoDB gives a transaction's start in the system's time zone. A prepared one may have no session.
constexpr const char* open_transactions_query = R"(
  SELECT t.trx_id, TIMESTAMPDIFF(SECOND, t.trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')),
         IF(p.id IS NULL, 'prepared, as XA RECOVER shows', CONCAT('connection ', p.id, ', user ', p.user, ', from ', p.host))
  FROM information_schema.innodb_trx t LEFT JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
  WHERE t.trx_rows_modified > 0 ORDER BY t.trx_started)";

class BinlogSource : public Source {
 public:
  explicit BinlogSource(DatabaseUrl url) : url_(std::move(url)) {}

  void connect() override { catalog_.emplace(url_); }

  bool is_same_database(const DatabaseUrl& other) override {
    return Connection(other).value(instance_query) == catalog_->value(instance_query);
  }

  bool is_installed_here(const Registry& registry) override {
    return catalog_->fingerprint() == registry.source;
  }

  Listing list(const Registry& registry) override {
    std::map<TableName, uint64_t> objects;
    listed_.clear();
    for (const CapturedTable& entry : registry.tables) {
      if (!entry.active()) continue;
      objects[entry.last_name] = entry.table.object;
      listed_[entry.table.object] = entry;
    }
    Listing listing{catalog_->schemas()};
    for (ListedTable& found : catalog_->tables()) {
      found.table.object = objects[found.table.name];
      listing.tables.push_back(std::move(found.table));
    }
    return listing;
  }

  Table describe(const SourceTable& listed, bool /*warn*/) override {
    Table table = binlog::new_table(listed.name, catalog_->columns(listed.name));
    if (table.columns.empty())
      throw Error(Fault::UnknownTable, listed.name.text() + " has just been dropped", "try again");
    table.object = listed.object;
    if (const auto entry = listed_.find(listed.object); entry != listed_.end())
      identify_columns(table, entry->second);
    return table;
  }

  bool keeps_history() const override { return true; }

  std::vector<OpenTransaction> open_transactions() override {
    std::vector<OpenTransaction> open;
    for (const auto& row : catalog_->query(open_transactions_query))
      open.push_back({row[0], Milliseconds(1000 * to_integer(row[1]).value_or(0)), row[2]});
    return open;
  }

  int64_t execute_local(const Registry& /*registry*/, const std::string& sql) override {
    return mysql::execute_local(url_, sql);
  }

  void install(Registry& registry, const Installation& installation) override {
    const bool anew = registry.source.empty();
    const bool adds = anew || !installation.added.empty() || !installation.loaded.empty();
    const SourcePosition now = adds ? require_binlog(*catalog_) : present(registry);
    if (adds) require_logged_schemas(*catalog_, registry);
    require_load_rights(*catalog_, registry, installation.loaded);
    // A table that is being loaded, as after a gap, needs no past.
    std::map<TableId, Scn> as_of = installation.as_of;
    for (const TableId id : installation.loaded) as_of.erase(id);
    const SourcePosition start = as_of.empty() ? now : start_in_the_past(as_of, anew);
    for (const TableId id : installation.added) {
      CapturedTable& entry = registry.at(id);
      settle_columns(entry);
      entry.from = as_of.contains(id) ? as_of.at(id) : now.log;
      if (entry.table.object == 0) entry.table.object = object_for(entry.table.name, now.log);
    }
    for (const TableId id : installation.removed) registry.at(id).until = now.log;
    for (const TableName& name : cascading_among(*catalog_, registry, installation.added))
      log::warn(fmt::format("{}{}; {}", name.text(), cascade_cause, cascade_cure));
    if (installation.audit_begins) {
      log::warn(
          catalog_->is_mariadb()
              ? "MariaDB does not log who makes a change, so the audit columns will be NULL"
              : "MySQL logs only the connection's id, so the audit columns other than SID will be NULL");
    }
    if (!anew) return;
    registry.start = {registry.start.epoch + 1, start.log, start.detail};
    registry.source = catalog_->fingerprint();
    log::info(
        "Nothing is installed on the source. It does not keep its binary log for Adit, so mine must read "
        "each "
        "file before that expires or is purged.");
  }

  void uninstall(const Registry& /*registry*/, Milliseconds /*lock_wait*/) override {}

  std::unique_ptr<Stream> open_stream(Capture& capture) override {
    // Left out of the log, changes would go missing without a sign.
    require_logged_schemas(*catalog_, capture.registry());
    return open_binlog(capture, *catalog_);
  }

  SourcePosition present(const Registry& registry) override {
    return {registry.start.epoch, catalog_->log_status().end, ""};
  }

  std::unique_ptr<Snapshot> take_snapshot(const Registry& /*registry*/, Milliseconds patience,
                                          const std::function<void()>& /*meanwhile*/) override {
    return take_binlog_snapshot(*catalog_, patience);
  }

 private:
  /// The first point between two groups from the earliest of those SCNs on.
  SourcePosition start_in_the_past(const std::map<TableId, Scn>& as_of, bool anew) {
    if (!anew) {
      throw Error(Fault::BadRule,
                  "mine cannot go back in the binary log, so AS OF suits only a pipeline's first PREPARE",
                  "use LOAD; or run UNPREPARE ALL, and prepare each table with OFFLINE before mine starts");
    }
    const int64_t first = binlog::position_of(catalog_->log_files().begin()->first, binlog::first_offset);
    const int64_t end = catalog_->log_status().end;
    Scn earliest = end;
    for (const auto& [id, scn] : as_of) {
      earliest = std::min(earliest, scn);
      if (scn >= first && scn <= end) continue;
      throw Error(Fault::BadRule,
                  fmt::format("the binary log reaches from SCN {} to {}, and so lacks {}", first, end, scn),
                  "give a file's number times 100000000000, plus an offset in it");
    }
    SourcePosition start;
    LogReader reader(*catalog_, binlog::position_of(earliest / binlog::file_span, binlog::first_offset));
    for (binlog::Grouper grouper(0); start.log < earliest;) {
      const binlog::Event event = reader.next_due();
      if (event.sort == binlog::Sort::Format) start.detail = file_stamp_of(event);
      grouper.take(event);
      if (!grouper.is_open()) start.log = event.end;
    }
    return start;
  }

  DatabaseUrl url_;
  std::optional<Catalog> catalog_;
  /// The active entries as of the last listing, which a table to describe comes from; by their objects.
  std::map<uint64_t, CapturedTable> listed_;
};

}  // namespace

std::unique_ptr<Source> make_source(const DatabaseUrl& url) {
  return std::make_unique<BinlogSource>(url);
}

}  // namespace adit::mysql

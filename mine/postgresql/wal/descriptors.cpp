#include "mine/postgresql/wal/descriptors.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "schemas/embedded.hpp"

namespace adit::wal {
namespace {

using nlohmann::json;

/// A commit is in the log before others can see it, and for long if it waits for a standby. One that lies
/// before the slot's restart point would then be neither in the descriptors nor in the scan. It still holds
/// its locks.
constexpr const char* changing_schema = R"(
  WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted AND pid IS DISTINCT FROM pg_backend_pid())
  SELECT true FROM locks
  WHERE virtualtransaction IN (SELECT virtualtransaction FROM locks WHERE locktype = 'transactionid')
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock', 'SIReadLock')
    AND (locktype = 'object' OR (locktype = 'relation' AND relation IN (SELECT prrelid FROM pg_publication_rel))))";

size_t alignment_of(const json& code) {
  return size_t{1} << std::string_view("csid").find(code.get<std::string>());
}

class StorageMaker {
 public:
  StorageMaker(const json& types, const Format& format) : types_(types), format_(format) {}

  /// A dropped column has lost its type, and keeps only its size and alignment.
  static std::shared_ptr<Storage> opaque(const json& entry) {
    return std::make_shared<Storage>(
        Storage{.size = entry.at("size"), .alignment = alignment_of(entry.at("alignment"))});
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as domains and arrays are declared
  std::shared_ptr<const Storage> of(Oid oid) {
    if (const auto found = made_.find(oid); found != made_.end()) return found->second;
    const json& type = types_.at(std::to_string(oid));
    if (type.at("base") != 0) return made_[oid] = of(type.at("base"));
    const std::shared_ptr<Storage> storage = opaque(type);
    storage->has_infinity = format_.has_infinite_intervals;
    if (type.at("element") != 0) {
      storage->element = of(type.at("element"));
      if (storage->element->codec != Storage::Codec::Unknown) storage->codec = Storage::Codec::Array;
    } else if (type.at("is_enum")) {
      storage->codec = Storage::Codec::Enum;
      for (const json& label : type.at("labels")) storage->labels.emplace(label.at(0), label.at(1));
    } else if (type.at("is_builtin")) {
      set_builtin_codec(*storage, type.at("name").get<std::string>());
    }
    return made_[oid] = storage;
  }

 private:
  const json& types_;
  const Format& format_;
  std::map<Oid, std::shared_ptr<const Storage>> made_;
};

void add_table(Descriptors& descriptors, const json& table, StorageMaker& storages) {
  const Oid oid = table.at("oid");
  Layout& layout = descriptors.layouts[oid];
  layout.relation = {oid, {table.at("schema"), table.at("name")}};
  if (!table.at("obstacle").is_null())
    throw Obstacle(
        fmt::format("{} {}", layout.relation.name.text(), table.at("obstacle").get<std::string>()));
  for (const json& file : table.at("files")) {
    const Oid relation = file.at("relation");
    descriptors.files[file_id(file.at("tablespace"), file.at("number"))] = {oid, relation != oid};
    descriptors.authors[relation].insert(file.at("author").get<Xid>());
  }
  descriptors.authors[oid].merge(table.at("authors").get<std::multiset<Xid>>());
  for (const json& column : table.at("columns")) {
    descriptors.authors[oid].insert(column.at("author").get<Xid>());
    Layout::Attribute& attribute = layout.attributes.emplace_back();
    attribute.sent = column.at("sent");
    attribute.storage = attribute.sent ? storages.of(column.at("type")) : StorageMaker::opaque(column);
    if (attribute.storage->size < variable_size)
      throw Obstacle(layout.relation.name.text() + " has a column that is stored as a C string");
    if (!column.at("missing").is_null()) attribute.missing = column.at("missing");
    if (attribute.sent)
      layout.relation.columns.push_back({column.at("name"), column.at("type"), column.at("modifier"), true});
  }
}

}  // namespace

Format inspect_server(postgresql::Catalog& catalog) {
  const int version = catalog.version();
  std::optional<Format> format = format_of(version);
  if (!format) throw Obstacle(fmt::format("Adit does not know the log of PostgreSQL {}", version / 10'000));
  // Until then, advancing a slot could let VACUUM remove catalogue rows that the logical engine needs.
  if (version < 150'013) throw Obstacle("it takes PostgreSQL 15.13 or later to advance a slot safely");
  const postgresql::Row row =
      catalog
          .query(
              "SELECT current_setting('server_encoding'), max_data_alignment, wal_block_size, "
              "bytes_per_wal_segment FROM pg_control_init()")
          .at(0);
  if (row[0] != "UTF8") throw Obstacle(fmt::format("the database's encoding is {}, not UTF8", row[0]));
  if (row[1] != "8") throw Obstacle("the server is a 32-bit program");
  format->page_size = postgresql::number(row[2]);
  format->segment_size = postgresql::number(row[3]);
  if (catalog.holds(changing_schema)) throw Obstacle("a schema change is under way");
  return *format;
}

Descriptors read_descriptors(postgresql::Catalog& catalog, const std::string& publication,
                             const Format& format, const std::set<Oid>& only) {
  std::vector<std::string> wanted;
  wanted.reserve(only.size());
  for (const Oid oid : only) wanted.push_back(std::to_string(oid));
  const std::vector<postgresql::Row> rows =
      catalog.query(std::string(embedded_files().at("source/postgresql_descriptors.sql")),
                    {publication, "{" + join(wanted, ",") + "}"});
  if (rows.empty()) throw Obstacle(fmt::format("the publication {} is gone", publication));
  const json head = json::parse(rows.front().at(0));
  if (!head.at("is_plain")) throw Obstacle(fmt::format("the publication {} has been altered", publication));
  Descriptors descriptors{
      .database = head.at("database"),
      .publication = publication,
      .unseen = {head.at("oldest"), head.at("next"), head.at("running").get<std::vector<Xid>>()},
      .read_at = postgresql::parse_lsn(head.at("read_at").get<std::string>())};
  descriptors.authors[0] = head.at("authors").get<std::multiset<Xid>>();
  for (const json& origin : head.at("origins")) descriptors.origins.emplace(origin.at(0), origin.at(1));
  StorageMaker storages(head.at("types"), format);
  for (size_t index = 1; index < rows.size(); ++index)
    add_table(descriptors, json::parse(rows[index].at(0)), storages);
  return descriptors;
}

}  // namespace adit::wal

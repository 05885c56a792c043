#include "trail/glance.hpp"

#include <algorithm>

#include "base/checksum.hpp"

namespace adit::trail {
namespace {

/// Nothing if it has been deleted.
std::optional<BlockFile> file_if_kept(const Folder& folder, uint32_t number) {
  try {
    return BlockFile(folder, number);
  } catch (const Error& error) {
    if (error.fault() != Fault::Gap) throw;
    return std::nullopt;
  }
}

}  // namespace

void Glance::advance(uint64_t most_bytes) {
  const Place end = known_progress(folder_.mine_status()).place;
  const auto enter = [this](uint32_t number) {
    place_ = {number, file_header_size};
    if (!definitions_.empty()) earlier_definitions_ = std::exchange(definitions_, {});
  };
  if (place_.file + 1 < end.file) enter(end.file - 1);
  for (uint64_t taken = 0; !place_.reaches(end); enter(place_.file + 1)) {
    std::optional<BlockFile> file = file_if_kept(folder_, place_.file);
    const uint64_t limit = place_.file == end.file ? end.offset : file ? file->size() : 0;
    for (; file && file->read(place_.offset, limit); place_.offset += file->block_size()) {
      if (taken >= most_bytes) return;
      taken += file->block_size();
      for (Cursor cursor(file->records()); !cursor.done();) take(get_record(cursor), file->records());
    }
    if (place_.file == end.file) return;
  }
}

void Glance::take(const Record& record, std::string_view records) {
  if (record.tag == Tag::Change) {
    ++sequence_;
    note(static_cast<TableId>(Cursor(record.body).varint()), record, records);
  } else if (record.tag == Tag::Begin) {
    transaction_ = get_begin(record.body);
    sequence_ = 0;
  } else if (record.tag == Tag::Event) {
    note(get_event(record.body).table, record, records);
  } else if (record.tag == Tag::Load) {
    const Load load = get_load(record.body);
    transaction_ = load.transaction;
    note(load.table, record, records);
  } else if (record.tag == Tag::Definition) {
    define(record.body);
  }
}

void Glance::define(std::string_view body) {
  const uint64_t key = checksum(body);
  std::shared_ptr<const Table>& table = definitions_[key];
  if (!table) table = earlier_definitions_[key];
  if (!table) table = std::make_shared<const Table>(get_definition(body));
  if (std::exchange(tracks_[table->id].table, table) != table) tail_.tables[table->id] = *table;
}

void Glance::note(TableId table, const Record& record, std::string_view records) {
  const auto found = tracks_.find(table);
  if (found == tracks_.end()) throw_malformed("a record names a table that has no definition");
  Track& track = found->second;
  if (track.sightings.size() < depth) track.sightings.emplace_back();
  Sighting& sighting = track.sightings[std::exchange(track.next, (track.next + 1) % depth)];
  sighting.number = ++count_;
  if (sighting.table != track.table) sighting.table = track.table;
  sighting.tag = record.tag;
  sighting.commit_scn = transaction_.commit_scn;
  sighting.commit_time = transaction_.commit_time;
  sighting.transaction_id = transaction_.id;
  sighting.sequence = record.tag == Tag::Change ? sequence_ : 0;
  sighting.block = place_;
  sighting.start = record.body.data() - records.data();
  sighting.size = record.body.size();
}

std::vector<Sighting> Glance::latest(uint64_t after, const std::optional<TableName>& table) const {
  if (after >= count_) return {};
  // Of all tables together, the numbers leave none out.
  if (!table) after = std::max(after, count_ - std::min<uint64_t>(count_, depth));
  std::vector<Sighting> found;
  for (const auto& entry : tracks_) {
    const Track& track = entry.second;
    if (table && track.table->prepared_as != *table) continue;
    std::ranges::copy_if(track.sightings, std::back_inserter(found),
                         [&](const Sighting& sighting) { return sighting.number > after; });
  }
  std::ranges::sort(found, {}, &Sighting::number);
  found.erase(found.begin(), found.end() - std::min<ptrdiff_t>(std::ssize(found), depth));
  return found;
}

std::optional<std::string_view> Glance::Bodies::of(const Sighting& sighting) {
  if (sighting.block != block_) {
    block_ = sighting.block;
    file_ = file_if_kept(folder_, block_.file);
    if (file_ && !file_->read(block_.offset, file_->size())) file_.reset();
  }
  if (!file_) return std::nullopt;
  return file_->records().substr(sighting.start, sighting.size);
}

}  // namespace adit::trail

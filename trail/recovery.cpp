#include "trail/recovery.hpp"

#include <algorithm>

#include "trail/block.hpp"
#include "trail/record.hpp"

namespace adit::trail {
namespace {

/// What the blocks since the last settled one have said. It holds only if their transaction ends.
struct Unsettled {
  Scn commit_scn = 0;
  std::vector<Table> tables;
};

void scan_block(const BlockFile& file, Tail& tail, Unsettled& unsettled) {
  for (Cursor cursor(file.records()); !cursor.done();) {
    const Record record = get_record(cursor);
    if (record.tag == Tag::Definition) unsettled.tables.push_back(get_definition(record.body));
    if (record.tag == Tag::Begin) unsettled.commit_scn = get_begin(record.body).commit_scn;
    if (record.tag == Tag::Load) tail.commit_scn = get_load(record.body).transaction.commit_scn;
    if (record.tag == Tag::Commit) tail.commit_scn = unsettled.commit_scn;
    if (record.tag == Tag::Commit || record.tag == Tag::Checkpoint) tail.source = get_position(record.body);
  }
  if (!file.settled()) return;
  for (Table& table : unsettled.tables) tail.tables[table.id] = std::move(table);
  unsettled.tables.clear();
}

}  // namespace

Tail find_tail(const Folder& folder) {
  const Place synced = known_progress(folder.mine_status()).place;
  const std::vector<uint32_t> numbers = folder.files();
  const uint32_t last = std::max(synced.file, numbers.empty() ? 0 : numbers.back());
  if (last == 0) return {};

  BlockFile file(folder, last);
  Tail tail{.place = {last, 0}, .commit_scn = file.header().previous_scn};
  Unsettled unsettled;
  const uint64_t size = file.size();
  uint64_t offset = file_header_size;
  while (file.read(offset, size)) {
    try {
      scan_block(file, tail, unsettled);
    } catch (const Error& error) {
      throw file.locate(error, offset);
    }
    offset += file.block_size();
    if (file.settled()) tail.place.offset = offset;
  }
  // A file is born with its first block.
  if (tail.place.offset == 0 || !tail.place.reaches(synced)) file.throw_damaged(offset);
  return tail;
}

}  // namespace adit::trail

#include "trail/backlog.hpp"

#include "trail/block.hpp"
#include "trail/record.hpp"

namespace adit::trail {
namespace {

struct BacklogScan {
  Scn after;
  size_t limit;
  bool counted;
  const std::function<bool(const Transaction&)>& wanted;
  std::vector<Waiting> found = {};
  std::vector<Cell> cells = {};
  /// Whether the last one found has yet to end.
  bool open = false;

  bool done() const { return found.size() >= limit && !open; }

  bool counts(const Transaction& transaction) const {
    return transaction.commit_scn > after && (!wanted || wanted(transaction));
  }

  void take(const Record& record) {
    if (record.tag == Tag::Begin) {
      Transaction transaction = get_begin(record.body);
      if (!counts(transaction)) return;
      found.push_back({std::move(transaction)});
      open = counted;
    } else if (record.tag == Tag::Load) {
      const Load load = get_load(record.body);
      if (counts(load.transaction)) found.push_back({load.transaction, {{load.table, 0}}, true});
    } else if (record.tag == Tag::Change && open) {
      ++found.back().changes[get_change(record.body, found.back().transaction, cells).table];
    } else if (record.tag == Tag::Commit) {
      open = false;
    }
  }
};

}  // namespace

std::vector<Waiting> waiting_after(const Folder& folder, const Progress& reader, size_t limit, bool counted,
                                   const std::function<bool(const Transaction&)>& wanted) {
  const Progress end = known_progress(folder.mine_status());
  if (reader.commit_scn >= end.commit_scn) return {};
  BacklogScan scan{reader.commit_scn, limit, counted, wanted};
  try {
    for (const uint32_t number : folder.files()) {
      if (number < reader.place.file || number > end.place.file || scan.done()) continue;
      BlockFile file(folder, number);
      const uint64_t size = number == end.place.file ? end.place.offset : file.size();
      uint64_t offset =
          std::max<uint64_t>(number == reader.place.file ? reader.place.offset : 0, file_header_size);
      for (; !scan.done() && file.read(offset, size); offset += file.block_size()) {
        for (Cursor cursor(file.records()); !cursor.done() && !scan.done();) scan.take(get_record(cursor));
      }
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::Gap && error.fault() != Fault::Damaged) throw;
  }
  return scan.found;
}

}  // namespace adit::trail

#include "mine/postgresql/wal/assembler.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit::wal {
namespace {

/// Open transactions are weighed after every step of this many bytes, and all spill if they exceed the most.
constexpr size_t weighing_step = size_t{8} << 20;
constexpr size_t most_open_bytes = size_t{48} << 20;
constexpr size_t most_subtransactions = 2'000'000;

constexpr uint8_t heap_operation_bits = 0x70;
constexpr uint8_t multi_insert = 0x50;

}  // namespace

void Assembler::take(const Record& record, const Descriptors& descriptors) {
  if (record.top_xid != 0 && tops_.emplace(record.xid, record.top_xid).second) {
    open_[record.top_xid].subtransactions.push_back(record.xid);
    if (tops_.size() > most_subtransactions)
      throw Obstacle(
          fmt::format("open transactions have more than {} subtransactions", most_subtransactions));
  }
  if (record.manager == Manager::Message) return take_message(record, descriptors);
  const bool is_multi =
      record.manager == Manager::Heap2 && (record.info & heap_operation_bits) == multi_insert;
  if ((record.manager != Manager::Heap && !is_multi) || record.database != descriptors.database) return;
  const auto found = descriptors.files.find(record.file);
  if (found == descriptors.files.end()) return;
  is_multi ? take_multi_insert(record, found->second.relation) : take_heap(record, found->second);
}

Pending& Assembler::pending_of(const Record& record) {
  const auto top = tops_.find(record.xid);
  return open_[top == tops_.end() ? record.xid : top->second];
}

void Assembler::take_heap(const Record& record, Descriptors::File file) {
  enum : uint8_t { Insert = 0, Delete = 0x10, Update = 0x20, HotUpdate = 0x40, Confirm = 0x50 };
  const int operation = record.info & heap_operation_bits;
  if (file.is_toast && operation != Insert) return;
  Cursor main(record.main_data);
  bool whole = true;
  if (operation == Insert) {
    enum : uint8_t { Tentative = 4, HasTuple = 8 };
    const auto flags = native_at<uint8_t>(record.main_data, 2);
    whole = (flags & HasTuple) != 0;
    set_entry(record, file.is_toast ? Entry::Kind::Chunk : Entry::Kind::Insert, file.relation, {},
              record.block_data);
    if (whole && (flags & Tentative) != 0) return pending_of(record).tentative.swap(entry_);
  } else if (operation == Confirm) {
    entry_ = std::exchange(pending_of(record).tentative, {});
    whole = !entry_.empty();
  } else if (operation == Delete) {
    enum : uint8_t { HasOld = 2, OfTentative = 8 };
    const auto flags = native_at<uint8_t>(main.take(8), 7);
    if ((flags & OfTentative) != 0) return;
    whole = (flags & HasOld) != 0;
    set_entry(record, Entry::Kind::Delete, file.relation, main.rest(), {});
  } else if (operation == Update || operation == HotUpdate) {
    enum : uint8_t { HasOld = 4, HasNew = 16, OmitsPart = 96 };
    whole = (native_at<uint8_t>(main.take(14), 7) & (HasOld | HasNew | OmitsPart)) == (HasOld | HasNew);
    set_entry(record, Entry::Kind::Update, file.relation, main.rest(), record.block_data);
  } else {
    // TRUNCATE gives the table a new file, and so is left to the logical engine. Locks change no value.
    return;
  }
  if (whole) return push_entry(record);
  pending_of(record).unreadable = true;
}

void Assembler::take_multi_insert(const Record& record, Oid relation) {
  enum : uint8_t { EndsStatement = 2, HasTuples = 8 };
  constexpr size_t tuple_header_size = 5;
  const auto flags = native_at<uint8_t>(record.main_data, 0);
  if ((flags & HasTuples) == 0) {
    pending_of(record).unreadable = true;
    return;
  }
  Cursor cursor(record.block_data);
  for (auto left = native_at<uint16_t>(record.main_data, 2); left > 0; --left) {
    cursor.take((record.block_data.size() - cursor.rest().size()) % 2);
    const size_t size = native<uint16_t>(cursor);
    const bool last = left == 1 && (flags & EndsStatement) != 0;
    set_entry(record, last ? Entry::Kind::Insert : Entry::Kind::InsertAmongOthers, relation, {},
              cursor.take(tuple_header_size + size));
    push_entry(record);
  }
  if (!cursor.done()) throw_malformed("an insert has more rows than it counts");
}

void Assembler::take_message(const Record& record, const Descriptors& descriptors) {
  Cursor cursor(record.main_data);
  const std::string_view header = cursor.take(24);
  const bool transactional = native_at<uint8_t>(header, 4) != 0;
  if (native_at<Oid>(header, 0) != descriptors.database || !transactional) return;
  const std::string_view prefix = Cursor(cursor.take(native_at<uint64_t>(header, 8))).terminated();
  const std::string_view content = cursor.take(native_at<uint64_t>(header, 16));
  // A table's new shape may take in a partition that has been dropped since, and so has no descriptor.
  if (prefix == descriptors.publication && content.find(R"("shape":)") != std::string_view::npos)
    pending_of(record).unreadable = true;
  set_entry(record, Entry::Kind::Message, 0, prefix, content);
  push_entry(record);
}

void Assembler::set_entry(const Record& record, Entry::Kind kind, Oid relation, std::string_view old_part,
                          std::string_view new_part) {
  const Entry entry{record.lsn,
                    record.xid,
                    relation,
                    static_cast<uint32_t>(old_part.size()),
                    static_cast<uint32_t>(new_part.size()),
                    kind};
  entry_.clear();
  entry_.append(reinterpret_cast<const char*>(&entry), sizeof entry).append(old_part).append(new_part);
}

void Assembler::push_entry(const Record& record) {
  pending_of(record).entries.push(entry_, spill_);
  unweighed_ += entry_.size();
  if (unweighed_ < weighing_step) return;
  unweighed_ = 0;
  std::string().swap(entry_);
  size_t memory = 0;
  for (const auto& [xid, pending] : open_) memory += pending.entries.memory();
  if (memory <= most_open_bytes) return;
  for (auto& [xid, pending] : open_) pending.entries.spill(spill_);
}

Pending* Assembler::find(const Outcome& outcome) {
  // A subtransaction whose first record lies before the scan has been taken for a transaction of its own.
  for (const Xid xid : outcome.subtransactions) {
    if (!open_.contains(xid)) continue;
    open_[outcome.xid].unreadable = true;
    break;
  }
  const auto found = open_.find(outcome.xid);
  return found == open_.end() ? nullptr : &found->second;
}

Assembler::Transactions::iterator Assembler::erase(Transactions::iterator transaction) {
  for (const Xid xid : transaction->second.subtransactions) tops_.erase(xid);
  transaction->second.entries.clear(spill_);
  return open_.erase(transaction);
}

void Assembler::forget(const Outcome& outcome) {
  const auto forget_one = [&](Xid xid) {
    tops_.erase(xid);
    if (const auto found = open_.find(xid); found != open_.end()) erase(found);
  };
  forget_one(outcome.xid);
  std::ranges::for_each(outcome.subtransactions, forget_one);
}

void Assembler::forget_before(Xid oldest) {
  for (auto at = open_.begin(); at != open_.end();)
    at = precedes(at->first, oldest) ? erase(at) : std::next(at);
}

std::optional<Xid> Assembler::oldest_open() const {
  const auto oldest = std::ranges::min_element(open_, precedes, &Transactions::value_type::first);
  return oldest == open_.end() ? std::nullopt : std::optional(oldest->first);
}

}  // namespace adit::wal

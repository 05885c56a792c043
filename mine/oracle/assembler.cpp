#include "mine/oracle/assembler.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit::oracle {
namespace {

constexpr size_t most_spare_transactions = 256;
constexpr size_t most_statements = 10'000;
constexpr int64_t unix_time_of_2000 = 946'684'800;

uint32_t slot_key(uint16_t segment, uint16_t slot) {
  return uint32_t{segment} << 16 | slot;
}

bool is_rollback(const Vector& vector) {
  return vector.opcode() == opcode::undo_applied || vector.opcode() == opcode::first_undo_applied;
}

bool may_hold_rows(const UndoHeader& header) {
  return header.layer() == opcode::row_layer || header.layer() == opcode::index_layer;
}

}  // namespace

bool Interest::covers(const Interest& other) const {
  const auto has_object = [&](uint32_t object) { return objects.contains(object); };
  const auto has_segment = [&](const auto& segment) { return segments.contains(segment.first); };
  return (authors || !other.authors) && std::ranges::all_of(other.objects, has_object) &&
         std::ranges::all_of(other.segments, has_segment);
}

Assembler::Assembler(Path spill_folder, size_t memory)
    : spill_(std::move(spill_folder)), most_memory_(memory) {}

void Assembler::reset(Interest interest) {
  while (!open_.empty()) {
    end(open_.front(), committed_);
    forget_committed();
  }
  forget_committed();
  sessions_.clear();
  interest_ = std::move(interest);
}

const Pending* Assembler::take(const Record& record, const Format& format, Place place) {
  forget_committed();
  record_ = &record;
  format_ = format;
  place_ = place;
  current_ = nullptr;
  unpaired_.clear();
  const std::span<const Vector> vectors = vectors_.read(record, format);
  if (vectors.empty() || !is_ours(record, vectors.front())) return nullptr;
  for (size_t index = 0; index < vectors.size(); ++index) {
    const Vector& vector = vectors[index];
    const Vector* next = index + 1 < vectors.size() ? &vectors[index + 1] : nullptr;
    if (vector.opcode() == opcode::undo) {
      const Vector* row = next != nullptr && next->layer == opcode::row_layer ? next : nullptr;
      if (take_undo(vector, row) && row != nullptr) ++index;
    } else if (vector.layer == opcode::row_layer && next != nullptr && is_rollback(*next)) {
      if (!take_rollback(*next, &vector)) take_unpaired(vector);
      ++index;
    } else if (vector.layer == opcode::row_layer || vector.layer == opcode::direct_load_layer) {
      take_unpaired(vector);
    } else if (is_rollback(vector)) {
      take_rollback(vector, nullptr);
    } else if (vector.opcode() == opcode::begin) {
      // Without a sequence, a transaction that is running has only taken another undo block.
      if (const Xid xid = Xid::of(vector); xid.sequence != 0) transaction_of(xid).begun = true;
    } else if (vector.opcode() == opcode::end) {
      take_end(vector);
    } else if (vector.opcode() == opcode::ddl) {
      take_ddl(vector);
    } else if (interest_.authors &&
               (vector.opcode() == opcode::session || vector.opcode() == opcode::session_again)) {
      Author author = sessions_.author_in(vector);
      if (current_ != nullptr) current_->author = std::move(author);
    }
  }
  if (!unpaired_.empty()) {
    if (committed_.empty()) blank(committed_).begun = true;
    committed_.front().entries.push(unpaired_, spill_);
  }
  return committed_.empty() ? nullptr : &committed_.front();
}

const RowChange* Assembler::next_change() {
  while (true) {
    if (const RowChange* change = rows_.next()) return change;
    if (!committed_.front().entries.take_oldest(entries_, spill_)) break;
    rows_.feed(entries_);
  }
  rows_.finish();
  return rows_.next();
}

bool Assembler::is_ours(const Record& record, const Vector& vector) const {
  if (interest_.container == 0 || !format_.has_containers()) return true;
  const uint16_t container = vector.header.u16(24);
  if (container != 0) return container == interest_.container;
  return Field{record.bytes, format_.big_endian}.u32(16) == interest_.container_uid;
}

Pending* Assembler::find(uint16_t segment, uint16_t slot) {
  const auto found = by_slot_.find(slot_key(segment, slot));
  return found == by_slot_.end() ? nullptr : &*found->second;
}

Pending& Assembler::transaction_of(const Xid& xid) {
  current_ = find(xid.segment, xid.slot);
  if (current_ != nullptr && current_->xid.sequence == xid.sequence) return *current_;
  if (current_ != nullptr) {
    if (!current_->entries.empty()) {
      throw_malformed(fmt::format("transaction {} has neither committed nor rolled back, and {} has its slot",
                                  current_->xid.text(format_.big_endian), xid.text(format_.big_endian)));
    }
    end(*current_, spare_);
  }
  if (open_.size() == most_open) {
    throw Error(Fault::Limit, fmt::format("more than {} transactions are open at once", most_open),
                "check that the logs are those of one instance");
  }
  current_ = &blank(open_);
  current_->xid = xid;
  by_slot_[slot_key(xid.segment, xid.slot)] = std::prev(open_.end());
  memory_ += current_->entries.memory();
  return *current_;
}

Pending& Assembler::blank(Transactions& list) {
  if (spare_.empty()) spare_.emplace_back();
  list.splice(list.end(), spare_, spare_.begin());
  Pending& transaction = list.back();
  transaction = {.place = place_, .entries = std::move(transaction.entries)};
  return transaction;
}

void Assembler::end(Pending& transaction, Transactions& list) {
  const auto found = by_slot_.find(slot_key(transaction.xid.segment, transaction.xid.slot));
  memory_ -= transaction.entries.memory();
  if (&list == &spare_) transaction.entries.clear(spill_);
  list.splice(list.begin(), open_, found->second);
  by_slot_.erase(found);
  current_ = nullptr;
  if (spare_.size() > most_spare_transactions) spare_.pop_back();
}

void Assembler::forget_committed() {
  if (committed_.empty()) return;
  committed_.front().entries.clear(spill_);
  rows_.clear();
  if (spare_.size() < most_spare_transactions) spare_.splice(spare_.begin(), committed_);
  committed_.clear();
}

bool Assembler::take_undo(const Vector& undo, const Vector* row) {
  if (undo.is_encrypted()) return false;
  const UndoHeader header{undo.field(2)};
  if (!may_hold_rows(header) || !interest_.objects.contains(header.object())) return true;
  Pending& transaction = transaction_of(Xid::at(undo.field(1), 8));
  if (header.awaits_head()) {
    transaction.split_undo.add(undo);
    return false;
  }
  if (!header.is_head()) {
    transaction.split_undo.clear();
    push(transaction, writer_.piece(*record_, format_, undo.fields, row));
  } else if (transaction.split_undo.empty()) {
    push(transaction, writer_.refusal(*record_, header.object(), "an undo record that lacks a part"));
  } else {
    transaction.split_undo.add(undo);
    push(transaction, writer_.piece(*record_, format_, transaction.split_undo.join(format_.big_endian), row));
  }
  return true;
}

bool Assembler::take_rollback(const Vector& applied, const Vector* row) {
  if (applied.is_encrypted() || (row != nullptr && row->is_encrypted())) return false;
  const UndoHeader header{applied.field(1)};
  if (header.layer() != opcode::row_layer || !interest_.objects.contains(header.object())) return true;
  Pending* transaction = find(applied.undo_segment(), header.slot());
  if (transaction == nullptr) return true;
  EntryStack& entries = transaction->entries;
  const size_t memory_before = entries.memory();
  bool found = false;
  while (!found && !entries.empty()) {
    const EntryHead last = EntryHead::at(entries.last(spill_));
    found = cancels(header, row, last);
    // No row vector takes back a piece that only carries supplemental data.
    if (!found && (row == nullptr || last.undo_operation != RowOperation::Supplement)) break;
    entries.pop(spill_);
  }
  memory_ += entries.memory() - memory_before;
  if (!found && row != nullptr && (transaction->begun || !entries.empty()))
    push(*transaction, writer_.refusal(*record_, header.object(), "a rollback of no change that is known"));
  return true;
}

void Assembler::take_end(const Vector& vector) {
  Pending& transaction = transaction_of(Xid::of(vector));
  constexpr uint8_t rolled_back = 0x04;
  if ((vector.field(1).u8(16) & rolled_back) != 0) return end(transaction, spare_);
  if (!committed_.empty()) throw_malformed("a record commits two transactions");
  if (vector.fields.size() > 1 && vector.fields.back().size() == 4)
    transaction.utc_time = (vector.fields.back().u32(0) - unix_time_of_2000) * 1'000'000;
  end(transaction, committed_);
}

void Assembler::take_ddl(const Vector& vector) {
  std::optional<Ddl> ddl = Ddl::of(vector);
  if (!ddl) return;
  const bool may_name_a_table = !ddl->internal && (ddl->object == 0 || ddl->command == Ddl::CreateTable);
  if (!may_name_a_table && !interest_.objects.contains(ddl->object)) return;
  std::vector<Ddl>& statements = transaction_of(ddl->xid).statements;
  if (statements.size() == most_statements) throw_malformed("a transaction has too many DDL statements");
  statements.push_back(std::move(*ddl));
}

void Assembler::take_unpaired(const Vector& vector) {
  const auto segment = interest_.segments.find(vector.data_object());
  if (segment == interest_.segments.end()) return;
  std::string what =
      fmt::format("{} ({}.{})", name_of_vector(vector.layer, vector.code), vector.layer, vector.code);
  if (vector.is_encrypted()) {
    what = "an encrypted change";
  } else if (vector.layer == opcode::row_layer) {
    const auto operation = static_cast<RowOperation>(vector.code);
    if (operation == RowOperation::Lock || operation == RowOperation::Supplement ||
        operation == RowOperation::LobMarker) {
      return;
    }
    what += " without its undo";
    if (vector.code <= static_cast<uint8_t>(RowOperation::DeleteMany))
      what += ", as logged without supplemental logging";
  }
  unpaired_ += writer_.refusal(*record_, segment->second, what);
}

void Assembler::push(Pending& transaction, std::string_view entry) {
  memory_ -= transaction.entries.memory();
  transaction.entries.push(entry, spill_);
  memory_ += transaction.entries.memory();
  if (memory_ <= most_memory_) return;
  memory_ = 0;
  for (Pending& open : open_) {
    open.entries.spill(spill_);
    memory_ += open.entries.memory();
  }
}

}  // namespace adit::oracle

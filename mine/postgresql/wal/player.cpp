#include "mine/postgresql/wal/player.hpp"

#include <fmt/core.h>

namespace adit::wal {

void Player::begin(const Outcome& commit, Pending& pending) {
  commit_ = &commit;
  pending_ = &pending;
  announced_ = false;
}

bool Player::play() {
  if (!pending_->entries.take_oldest(entries_, spill_)) {
    toast_.clear();
    if (announced_) send(pgoutput::Commit{commit_->end, commit_->time}, commit_->end);
    return false;
  }
  for (Cursor cursor(entries_); !cursor.done();) {
    Entry entry;
    std::memcpy(&entry, cursor.take(sizeof entry).data(), sizeof entry);
    const std::string_view old_part = cursor.take(entry.old_size);
    const std::string_view new_part = cursor.take(entry.new_size);
    if (commit_->includes(entry.xid)) play_entry(entry, old_part, new_part);
  }
  return true;
}

void Player::play_entry(const Entry& entry, std::string_view old_part, std::string_view new_part) {
  using Kind = Entry::Kind;
  if (entry.kind == Kind::Message) {
    announce();
    return send(pgoutput::Note{true, old_part, new_part}, entry.lsn);
  }
  const Layout& layout = layout_of(entry.relation);
  pgoutput::Row row{entry.kind == Kind::Update   ? Operation::Update
                    : entry.kind == Kind::Delete ? Operation::Delete
                                                 : Operation::Insert,
                    entry.relation};
  try {
    if (entry.kind == Kind::Chunk) return add_chunk(toast_, new_part);
    if (has_old_row(row.operation)) {
      row.old = pgoutput::Row::Old::Whole;
      row.old_fields = old_reader_.read(layout, old_part, toast_);
    }
    if (has_new_row(row.operation)) row.new_fields = new_reader_.read(layout, new_part, toast_);
  } catch (const Error& error) {
    throw Obstacle(fmt::format("a row of {} at SCN {} cannot be decoded: {}", layout.relation.name.text(),
                               entry.lsn, error.cause()));
  }
  announce();
  if (!last_is_described_) {
    last_is_described_ = true;
    if (described_.insert(entry.relation).second) send(layout.relation, entry.lsn);
  }
  send(row, entry.lsn);
  ++rows_;
  if (entry.kind != Kind::InsertAmongOthers) toast_.clear();
}

const Layout& Player::layout_of(Oid relation) {
  if (last_layout_ == nullptr || last_layout_->relation.oid != relation) {
    last_layout_ = &descriptors_.layouts.at(relation);
    last_is_described_ = false;
  }
  return *last_layout_;
}

void Player::announce() {
  if (std::exchange(announced_, true)) return;
  send(pgoutput::Begin{commit_->lsn, commit_->time, commit_->xid}, commit_->lsn);
  if (commit_->origin != 0)
    send(pgoutput::Origin{commit_->origin_lsn, descriptors_.origins.at(commit_->origin)}, commit_->lsn);
}

}  // namespace adit::wal

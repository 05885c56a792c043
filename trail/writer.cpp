#include "trail/writer.hpp"

#include <algorithm>

#include "base/failpoint.hpp"
#include "trail/block.hpp"

namespace adit::trail {

Writer::Writer(Folder folder, uint64_t file_size, Milliseconds file_age)
    : folder_(std::move(folder)),
      file_size_(file_size),
      file_age_(file_age),
      revision_(known_progress(folder_.mine_status()).revision),
      tail_(find_tail(folder_)),
      durable_(tail_.progress()),
      status_(folder_.mine_status()),
      buffer_(block_header_size, '\0') {
  if (tail_.place.file == 0) return;
  // A killed writer's last blocks, or the name of its last file, may be in the page cache only.
  File::open_to_write(folder_.file(tail_.place.file)).sync();
  sync_folder(folder_.stream());
  publish();
}

const Table* Writer::table(TableId id) const {
  const auto found = tail_.tables.find(id);
  return found == tail_.tables.end() ? nullptr : &found->second;
}

void Writer::define(const Table& table) {
  if (const Table* current = this->table(table.id); current != nullptr && *current == table) return;
  open_file();
  tail_.tables[table.id] = table;
  put_definition(buffer_, table);
  if (!transaction_) settle();
}

void Writer::begin(Transaction transaction) {
  open_file();
  transaction.commit_scn = std::max(transaction.commit_scn, tail_.commit_scn + 1);
  put_begin(buffer_, transaction);
  transaction_ = std::move(transaction);
}

void Writer::add(const Change& change) {
  put_change(buffer_, change, *transaction_);
  write_if_full();
}

void Writer::add(const TableEvent& event) {
  put_event(buffer_, event);
  write_if_full();
}

void Writer::commit(SourcePosition position) {
  put_position(buffer_, Tag::Commit, position);
  tail_.commit_scn = transaction_->commit_scn;
  tail_.source = std::move(position);
  transaction_.reset();
  settle();
}

void Writer::add(const Load& load) {
  open_file();
  tail_.commit_scn = load.transaction.commit_scn;
  put_load(buffer_, load);
  settle();
}

void Writer::restart_above(Scn scn, uint32_t number) {
  folder_.mark_first(number);
  tail_.place.file = number - 1;
  tail_.commit_scn = scn;
  open_file(true);
  sync();
}

void Writer::checkpoint(SourcePosition position) {
  open_file();
  put_position(buffer_, Tag::Checkpoint, position);
  tail_.source = std::move(position);
  settle();
}

void Writer::sync() {
  if (settled_size_ > 0) write_block(settled_size_, true);
  if (datings_.due()) status_.date_anew();
  if (!has_unsynced()) return;
  failpoint("trail_written");
  file_->sync();
  failpoint("trail_synced");
  durable_ = tail_.progress();
  publish();
}

void Writer::publish() {
  Progress progress = durable_;
  progress.revision = revision_;
  status_.write(progress);
}

void Writer::end_file() {
  sync();
  file_.reset();
}

void Writer::open_file(bool restart) {
  if (file_) return;
  const Place start{tail_.place.file + 1, file_header_size};
  std::string content =
      encode_header({folder_.pipeline(), start.file, tail_.commit_scn, tail_.place.offset, restart});
  content.append(block_header_size, '\0');
  for (const auto& entry : tail_.tables) put_definition(content, entry.second);
  put_position(content, Tag::Checkpoint, tail_.source);
  seal_block(content.data() + start.offset, content.size() - start.offset, start, true);

  make_folders(folder_.stream());
  if (tail_.place.offset != 0)
    File::open_to_write(folder_.file(tail_.place.file)).truncate(tail_.place.offset);
  replace_file(folder_.file(start.file), content);
  failpoint("trail_file_made");
  file_ = File::open_to_write(folder_.file(start.file));
  offset_ = content.size();
  full_at_ = offset_ + file_size_;
  opened_ = Clock::now();
  tail_.place = {start.file, offset_};
}

void Writer::settle() {
  settled_size_ = buffer_.size();
  if (offset_ + settled_size_ < full_at_ && !is_old()) return write_if_full();
  end_file();
}

void Writer::write_if_full() {
  if (buffer_.size() >= usual_block_size && settled_size_ > 0) write_block(settled_size_, true);
  if (buffer_.size() >= usual_block_size) write_block(buffer_.size(), false);
}

void Writer::write_block(size_t size, bool settled) {
  seal_block(buffer_.data(), size, {tail_.place.file, offset_}, settled);
  file_->write_at(offset_, std::string_view(buffer_).substr(0, size));
  offset_ += size;
  buffer_.erase(block_header_size, size - block_header_size);
  settled_size_ = 0;
  if (settled) tail_.place.offset = offset_;
}

}  // namespace adit::trail

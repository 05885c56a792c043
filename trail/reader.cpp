#include "trail/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "trail/recovery.hpp"

namespace adit::trail {
namespace {

Path status_folder(const Folder& folder) {
  Path path = folder.mine_status().parent_path();
  make_folders(path);
  return path;
}

/// In a replica, a trail that was begun again follows what had arrived of the old one.
uint32_t number_after(const Folder& folder, uint32_t number) {
  if (std::filesystem::exists(folder.file(number + 1))) return number + 1;
  const std::vector<uint32_t> numbers = folder.files();
  const auto next = std::ranges::upper_bound(numbers, number);
  return next != numbers.end() && BlockFile(folder, *next).header().restart ? *next : number + 1;
}

}  // namespace

Reader::Reader(Folder folder, std::string name, Scn after)
    : folder_(std::move(folder)),
      name_(std::move(name)),
      is_new_(!std::filesystem::exists(folder_.reader_status(name_).parent_path())),
      acknowledgement_(folder_.reader_status(name_)),
      watch_(status_folder(folder_)),
      after_(after) {
  // Mine's status may lag after a power cut, so only the files can show that the consumer is ahead.
  if (after > known_progress(folder_.mine_status()).commit_scn) {
    if (const Scn last = find_tail(folder_).commit_scn; after > last) {
      throw gap(fmt::format(
          "{} has got to SCN {}, but the trail ends at SCN {}, so the trail was deleted or restored "
          "from a backup",
          name_, after, last));
    }
  }
  seek();
  acknowledge();
}

void Reader::seek() {
  const std::vector<uint32_t> numbers = folder_.files();
  for (size_t index = numbers.size(); index-- > 0;) {
    file_.emplace(folder_, numbers[index]);
    commit_scn_ = file_->header().previous_scn;
    if (commit_scn_ <= after_) return;
    if (!file_->header().restart) continue;
    after_ = commit_scn_;
    return;
  }
  if (!file_) return;
  if (after_ != 0 || !is_new_) {
    throw gap(
        fmt::format("{} needs the changes after SCN {}, but the trail now begins after SCN {}: {} is "
                    "missing, or the target was replaced or restored from a backup",
                    name_, after_, commit_scn_, folder_.file(numbers.front() - 1).string()));
  }
  log::warn(fmt::format("{} is new, and starts after SCN {}: the trail no longer has earlier changes", name_,
                        commit_scn_));
  after_ = commit_scn_;
}

Item Reader::next() {
  while (true) {
    if (!pending_.empty()) {
      find_table(pending_.back());
      pending_.pop_back();
      return Item::Definition;
    }
    if (load_) {
      if (const std::optional<Item> item = next_of_load()) return *item;
      continue;
    }
    if (records_.done() && !next_block()) {
      if (in_transaction_) file_->throw_damaged(offset_);
      if (!skipping_ || commit_scn_ < after_) return Item::End;
      stop_skipping();
      continue;
    }
    try {
      Cursor rest = records_;
      const Record record = get_record(rest);
      awaited_load_ = unfinished_load(record);
      if (awaited_load_ != 0) {
        if (!skipping_) return Item::End;
        stop_skipping();
        continue;
      }
      records_ = rest;
      if (const std::optional<Item> item = take(record)) return *item;
    } catch (const Error& error) {
      if (error.fault() != Fault::Damaged) throw;
      throw file_->locate(error, block_offset_);
    }
  }
}

bool Reader::next_block() {
  while (offset_ >= limit_) {
    const Place synced = known_progress(folder_.mine_status()).place;
    if (!file_ && synced.file != 0) seek();
    if (!file_ && synced.file != 0) file_.emplace(folder_, synced.file);
    if (!file_ || Place{file_->header().number, offset_}.reaches(synced)) return false;
    if (synced.file == file_->header().number) {
      limit_ = synced.offset;
      break;
    }
    BlockFile following(folder_, number_after(folder_, file_->header().number));
    const bool restarts = following.header().restart;
    limit_ = restarts ? file_->size() : following.header().previous_size;
    if (offset_ < limit_) break;
    if (restarts) join_restart(following.header().previous_scn);
    if (offset_ > limit_ || in_transaction_ || following.header().previous_scn != commit_scn_) {
      file_->throw_damaged(offset_);
    }
    file_ = std::move(following);
    offset_ = file_header_size;
    limit_ = 0;
  }
  if (!file_->read(offset_, limit_)) file_->throw_damaged(offset_);
  block_offset_ = offset_;
  offset_ += file_->block_size();
  records_ = Cursor(file_->records());
  return true;
}

void Reader::join_restart(Scn scn) {
  if (const Scn reached = std::max(commit_scn_, after_); scn < reached) {
    throw gap(
        fmt::format("{} has got to SCN {}, but the trail begins again after SCN {}", name_, reached, scn));
  }
  commit_scn_ = after_ = scn;
}

std::optional<Item> Reader::take(const Record& record) {
  const bool belongs_inside = record.tag == Tag::Change || record.tag == Tag::Event ||
                              record.tag == Tag::Author || record.tag == Tag::Commit;
  if (record.tag != Tag::Definition && belongs_inside != in_transaction_)
    throw_malformed("a record is out of order");
  switch (record.tag) {
    case Tag::Definition: return take_definition(record.body);
    case Tag::Begin: begin(get_begin(record.body)); return std::nullopt;
    case Tag::Load: return take_load(get_load(record.body));
    case Tag::Change:
      if (skipping_) return std::nullopt;
      take_change(record.body);
      return Item::Change;
    case Tag::Event:
      if (skipping_) return std::nullopt;
      event_ = get_event(record.body);
      find_table(event_.table);
      return Item::Event;
    case Tag::Author: transaction_.author = get_author(record.body); return std::nullopt;
    case Tag::Commit: source_ = get_position(record.body); return commit();
    case Tag::Checkpoint: source_ = get_position(record.body); return std::nullopt;
    default: throw_malformed("a record is out of order");
  }
}

void Reader::begin(Transaction transaction) {
  transaction_ = std::move(transaction);
  if (transaction_.commit_scn <= commit_scn_) throw_malformed("a commit SCN does not rise");
  if (skipping_ && transaction_.commit_scn > after_) stop_skipping();
  in_transaction_ = true;
  sequence_ = 0;
}

std::optional<Item> Reader::commit() {
  in_transaction_ = false;
  commit_scn_ = transaction_.commit_scn;
  return skipping_ ? std::nullopt : std::optional(Item::Commit);
}

uint32_t Reader::unfinished_load(const Record& record) const {
  if (record.tag != Tag::Load) return 0;
  const Load load = get_load(record.body);
  return load.transaction.commit_scn > after_ && load_outcome(folder_, load.stream) == LoadOutcome::Running
             ? load.stream
             : 0;
}

std::optional<Item> Reader::take_load(const Load& load) {
  begin(load.transaction);
  if (skipping_) return commit();
  load_.emplace(folder_, load);
  find_table(load.table);
  before_load_ = *table_;
  truncation_due_ = load.truncates && load_outcome(folder_, load.stream) == LoadOutcome::Finished;
  return std::nullopt;
}

std::optional<Item> Reader::next_of_load() {
  if (std::exchange(truncation_due_, false)) {
    find_table(before_load_.id);
    change_ = {before_load_.id, Operation::Truncate, transaction_.commit_scn, transaction_.commit_time};
    ++sequence_;
    return Item::Change;
  }
  const Record record = load_->next();
  try {
    if (record.tag == Tag::Definition || record.tag == Tag::Change) return take(record);
    if (record.tag != Tag::EndOfLoad && record.tag != Tag::Cancel)
      throw_malformed("a record is out of order");
  } catch (const Error& error) {
    throw load_->locate(error);
  }
  load_.reset();
  if (Table& table = tables_.at(before_load_.id); table != before_load_) {
    table = before_load_;
    pending_.push_back(table.id);
  }
  return commit();
}

std::optional<Item> Reader::take_definition(std::string_view body) {
  Table defined = get_definition(body);
  const auto [entry, is_new] = tables_.try_emplace(defined.id);
  entry->second.state.fed = defined.state.fed;  // Of no concern to a reader, which would only flush for it.
  if (!is_new && entry->second == defined) return std::nullopt;
  entry->second = std::move(defined);
  table_ = &entry->second;
  return skipping_ ? std::nullopt : std::optional(Item::Definition);
}

void Reader::take_change(std::string_view body) {
  change_ = get_change(body, transaction_, cells_);
  if (table_ == nullptr || table_->id != change_.table) find_table(change_.table);
  if (change_.operation != Operation::Truncate &&
      std::max(change_.old_row.size(), change_.new_row.size()) != table_->columns.size()) {
    throw_malformed("a change does not match its table's definition");
  }
  ++sequence_;
}

void Reader::find_table(TableId id) {
  const auto found = tables_.find(id);
  if (found == tables_.end()) throw_malformed("a record names a table that has no definition");
  table_ = &found->second;
}

void Reader::stop_skipping() {
  if (commit_scn_ != after_) {
    throw gap(fmt::format(
        "{} has got to SCN {}, which is not a commit in this trail, so the trail or the target was "
        "restored from a backup",
        name_, after_));
  }
  skipping_ = false;
  for (const auto& entry : tables_) pending_.push_back(entry.first);
  std::ranges::sort(pending_, std::greater());
}

void Reader::look_ahead(const std::function<bool(const Table&, const Change&)>& look) const {
  std::optional<BlockFile> file;
  std::unordered_map<TableId, Table> redefined;
  std::vector<Cell> cells;
  uint64_t offset = offset_;
  for (Cursor rest = records_;;) {
    if (rest.done()) {
      if (!file) file.emplace(folder_, file_->header().number);
      if (!file->read(offset, limit_)) file->throw_damaged(offset);
      offset += file->block_size();
      rest = Cursor(file->records());
    }
    const Record record = get_record(rest);
    if (record.tag == Tag::Commit) return;
    if (record.tag == Tag::Definition) {
      const Table table = get_definition(record.body);
      redefined[table.id] = table;
    }
    if (record.tag != Tag::Change) continue;
    const Change change = get_change(record.body, transaction_, cells);
    const auto& tables = redefined.contains(change.table) ? redefined : tables_;
    if (!tables.contains(change.table)) throw_malformed("a record names a table that has no definition");
    if (!look(tables.at(change.table), change)) return;
  }
}

void Reader::acknowledge() {
  const Place place{file_ ? file_->header().number : 0, records_.done() ? offset_ : block_offset_};
  acknowledgement_.write(
      {place, std::max(commit_scn_, after_), {source_.epoch, source_.log, ""}, awaited_load_});
}

}  // namespace adit::trail

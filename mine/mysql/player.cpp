#include "mine/mysql/player.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace adit::mysql {
namespace {

/// A server numbers a table anew each time that it opens it.
constexpr size_t most_bindings = 20'000;

/// MariaDB's format of before 10.1.2, whose size the table map does not give.
bool has_old_fraction(const std::vector<binlog::MappedColumn>& mapped, const Table& table) {
  using binlog::Storage;
  return std::ranges::any_of(mapped, [&](const binlog::MappedColumn& column) {
    if (column.storage != Storage::OldTime && column.storage != Storage::OldDatetime &&
        column.storage != Storage::OldTimestamp)
      return false;
    const auto known = std::ranges::find(table.columns, column.name, &Column::name);
    return known != table.columns.end() && known->type.native.ends_with(')');
  });
}

}  // namespace

void Player::start(const binlog::Group& changes, const binlog::Group& commit) {
  capture_.reach(commit.start);
  const auto concerns = [&](const auto& name) {
    return follower_.concerns({catalog_.folded(name.first), catalog_.folded(name.second)});
  };
  if (!changes.is_held && !changes.has_statements && std::ranges::none_of(changes.tables, concerns))
    return capture_.reach(commit.end);
  changes_ = &changes;
  commit_ = &commit;
  played_ = next_undone_ = 0;
  held_ = Cursor(changes.held);
  if (bindings_.size() > most_bindings) bindings_.clear();
  if (changes.is_held) return;
  reader_.emplace(catalog_, changes.start);
  grouper_.emplace(0);
}

bool Player::play(Clock::time_point deadline) {
  const auto& undone = changes_->undone;
  while (played_ < changes_->count) {
    const binlog::Event event = next_event();
    while (next_undone_ < undone.size() && undone[next_undone_].second <= played_) ++next_undone_;
    const bool is_undone = next_undone_ < undone.size() && undone[next_undone_].first <= played_;
    if (event.sort == binlog::Sort::TableMap) {
      take_map(event.body);
    } else if (event.sort == binlog::Sort::Query) {
      begin();
      is_undone ? follower_.follow_undone(event, commit_->end) : follower_.follow(event, commit_->end);
    } else if (!is_undone) {
      take_rows(event);
    }
    if (++played_ % 16 == 0 && Clock::now() >= deadline) return false;
  }
  reader_.reset();
  changes_ = nullptr;
  capture_.in_transaction() ? capture_.commit(commit_->end, capture_.position().detail)
                            : capture_.reach(commit_->end);
  return true;
}

binlog::Event Player::next_event() {
  if (!reader_ || !grouper_) return binlog::take_held(held_);
  while (true) {
    const binlog::Event event = reader_->next_due();
    if (grouper_->take(event) == binlog::Grouper::Step::Counts) return event;
  }
}

/// Only for a group that concerns the pipeline, since mine records its position after every commit.
void Player::begin() {
  if (capture_.in_transaction()) return;
  capture_.begin({commit_->start, binlog::unix_epoch + commit_->commit_time,
                  commit_->id.empty() ? std::to_string(commit_->start) : commit_->id});
}

void Player::take_map(std::string_view map) {
  Cursor number(map);
  Binding& binding = bindings_[binlog::little<6>(number)];
  if (binding.map != map) binding = {std::string(map)};
}

void Player::bind(Binding& binding) {
  binding = {std::move(binding.map)};
  const binlog::MapHead head = binlog::parse_map_head(binding.map);
  const TableName name{catalog_.folded(head.schema), catalog_.folded(head.table)};
  if (follower_.concerns(name)) {
    begin();
    const std::vector<binlog::MappedColumn> mapped =
        binlog::parse_map_columns(head.columns, catalog_.is_mariadb());
    binding.table = follower_.named(name);
    if (mapped.front().name.empty()) {
      binding.obstacle = "without the names of their columns";
      binding.cure = "run SET GLOBAL binlog_row_metadata = FULL";
    } else if (binding.table != nullptr && has_old_fraction(mapped, *binding.table)) {
      binding.obstacle = "with fractions of seconds in an old format";
      binding.cure =
          fmt::format("run ALTER TABLE {} FORCE with mysql56_temporal_format = ON", quoted_table(name));
    } else if (binding.table = follower_.follow(name, mapped, commit_->end); binding.table != nullptr) {
      binding.decoder.emplace(mapped, *binding.table, catalog_.charsets());
      binding.audited = binding.table->rules.has_audit_column();
    }
  }
  binding.generation = capture_.generation();
}

void Player::take_rows(const binlog::Event& event) {
  Cursor number(event.body);
  const auto found = bindings_.find(binlog::little<6>(number));
  binlog::require_sound(found != bindings_.end(),
                        "the binary log has rows of a table that it has not described");
  Binding& binding = found->second;
  if (binding.generation != capture_.generation()) bind(binding);
  if (binding.table == nullptr) return;
  begin();
  const binlog::Rows rows = binlog::parse_rows(event, scratch_);
  if (!binding.decoder || !rows.whole) {
    return follower_.miss_change(
        *binding.table,
        fmt::format("the binary log has rows of it at SCN {} {}", event.start,
                    binding.decoder ? "that lack values" : binding.obstacle),
        binding.decoder
            ? "see that every session has binlog_row_image = FULL, and on MySQL binlog_row_value_options = ''"
            : binding.cure);
  }
  binlog::require_sound(rows.columns == binding.decoder->mapped_count(),
                        "a row event does not match its table map");
  if (binding.audited && changes_->session != 0) {
    Author author(audit_count);
    put<int64_t>(author[audit_place(Metadata::SessionId)], changes_->session);
    capture_.set_author(author);
  }
  const Operation operation = event.sort == binlog::Sort::Insert   ? Operation::Insert
                              : event.sort == binlog::Sort::Delete ? Operation::Delete
                                                                   : Operation::Update;
  const bool has_old = has_old_row(operation);
  const bool has_new = has_new_row(operation);
  Change change{binding.table->id, operation, event.start,
                binlog::unix_epoch + int64_t{event.time} * 1'000'000};
  for (Cursor images(rows.images); !images.done();) {
    const Cursor before = images;
    const bool old_fits = !has_old || binding.decoder->decode(images, old_row_);
    const bool new_fits = !has_new || binding.decoder->decode(images, new_row_);
    if (!old_fits || !new_fits) {
      widen(binding, has_old, has_new);
      images = before;
      continue;
    }
    if (has_old) change.old_row = old_row_.cells;
    if (has_new) change.new_row = new_row_.cells;
    capture_.add(*binding.table, change);
  }
}

void Player::widen(Binding& binding, bool has_old, bool has_new) {
  Table wider = *binding.table;
  if (has_old) binlog::widen_for(wider, old_row_.cells);
  if (has_new) binlog::widen_for(wider, new_row_.cells);
  capture_.reshape(std::move(wider));
  bind(binding);
}

}  // namespace adit::mysql

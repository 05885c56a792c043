#include "mine/oracle/redo/row.hpp"

#include <algorithm>

namespace adit::oracle {
namespace {

constexpr std::string_view broken_run = "a row change whose pieces do not add up";

bool changes_values(RowOperation operation) {
  return operation != RowOperation::Lock && operation != RowOperation::Supplement &&
         operation != RowOperation::Relink;
}

}  // namespace

void RowReader::clear() {
  entries_.clear();
  at_ = 0;
  finished_ = false;
  more_rows_ = {};
}

void RowReader::feed(std::string& entries) {
  if (at_ == entries_.size()) {
    entries_.swap(entries);
  } else {
    entries_.erase(0, at_).append(entries);
  }
  at_ = 0;
}

const RowChange* RowReader::next() {
  if (!more_rows_.empty()) {
    begin_row(change_.head);
    more_rows_ = take_values(more_rows_);
    return whole_row();
  }
  // `at_` stays at the first piece of a row until its last is here.
  bool open = false;
  bool has_values = false;
  for (size_t at = at_; at < entries_.size();) {
    const char* entry = entries_.data() + at;
    const EntryHead head = EntryHead::at(entry);
    const size_t start = std::exchange(at, at + head.size);
    if (head.refused) {
      at_ = at;
      return refuse(head, head.body(entry));
    }
    if (head.statement == Statement::None) {
      if (!open) at_ = at;
      continue;
    }
    if (head.first) {
      at_ = start;
      // A rollback leaves behind the pieces that only carry supplemental data.
      if (has_values) return refuse(change_.head, broken_run);
      begin_row(head);
      open = true;
    } else if (!open || head.object != change_.head.object ||
               (has_values && head.statement != change_.head.statement)) {
      at_ = at;
      return refuse(head, broken_run);
    }
    if (head.naming > change_.head.naming) {
      change_.head.naming = head.naming;
      change_.head.row = head.row;
    }
    if (changes_values(head.undo_operation)) {
      has_values = true;
      change_.head.statement = head.statement;
    }
    more_rows_ = take_values(head.body(entry));
    if (!head.last) continue;
    at_ = at;
    if (has_values) return whole_row();
    open = false;  // SELECT FOR UPDATE.
  }
  const bool too_large = entries_.size() - at_ > most_row_bytes;
  if (!finished_ && !too_large) return nullptr;
  at_ = entries_.size();
  if (too_large) return refuse(change_.head, "a row of more than 64 MB");
  return has_values ? refuse(change_.head, broken_run) : nullptr;
}

void RowReader::begin_row(const EntryHead& head) {
  change_.head = head;
  for (std::vector<Stored>& image : images_) std::fill_n(image.begin(), width_, Stored{});
  width_ = 0;
  fragments_.clear();
}

std::string_view RowReader::take_values(std::string_view body) {
  while (!body.empty()) {
    ValueHead value;
    std::memcpy(&value, body.data(), sizeof value);
    const std::string_view bytes(body.data() + sizeof value, value.size);
    body.remove_prefix(sizeof value + value.size);
    if (value.image == ValueHead::RowEnd) {
      change_.head.row.slot = value.column;
      break;
    }
    width_ = std::max<size_t>(width_, value.column);
    if (width_ > images_[0].size()) {
      for (std::vector<Stored>& image : images_) image.resize(width_);
    }
    if (value.cut != 0) {
      fragments_.push_back({value, bytes});
      continue;
    }
    // A row that is changed twice on its way was as the first undo says, and is as the last redo does.
    Stored& stored = images_[value.image][value.column - 1];
    if (value.image == ValueHead::New || stored.state == Stored::State::Absent)
      stored = {bytes, Stored::State::Known};
  }
  return body;
}

void RowReader::join_fragments() {
  joined_.clear();
  const auto key = [](const Fragment& fragment) { return fragment.head.column << 2 | fragment.head.image; };
  std::stable_sort(fragments_.begin(), fragments_.end(),
                   [&](const Fragment& a, const Fragment& b) { return key(a) < key(b); });
  for (auto first = fragments_.begin(); first != fragments_.end();) {
    const auto end = std::find_if(first, fragments_.end(),
                                  [&](const Fragment& other) { return key(other) != key(*first); });
    // An insert logs the last piece first.
    if (first->head.cut == ValueHead::continues) std::reverse(first, end);
    std::string& bytes = joined_.emplace_back();
    bool whole = true;
    for (auto fragment = first; fragment != end; ++fragment) {
      const int expected =
          (fragment != first ? ValueHead::continues : 0) | (fragment + 1 != end ? ValueHead::has_more : 0);
      whole = whole && fragment->head.cut == expected;
      bytes += fragment->bytes;
    }
    Stored& stored = images_[first->head.image][first->head.column - 1];
    if (stored.state == Stored::State::Absent)
      stored = whole ? Stored{bytes, Stored::State::Known} : Stored{{}, Stored::State::Partial};
    first = end;
  }
}

const RowChange* RowReader::whole_row() {
  using State = Stored::State;
  if (!fragments_.empty()) join_fragments();
  auto& [olds, news, supplemental] = images_;
  const Statement statement = change_.head.statement;
  for (size_t index = 0; index < width_; ++index) {
    Stored& before = olds[index];
    Stored& after = news[index];
    const Stored& extra = supplemental[index];
    if (statement == Statement::Insert) {
      if (after.state == State::Absent) after = extra;
      continue;
    }
    // A row gets shorter as its last columns become NULL, and longer as they get values.
    if (before.state != State::Absent && after.state == State::Absent) after = {{}, State::Known};
    if (before.state < extra.state) before = extra;
    if (before.state == State::Absent && after.state != State::Absent) before = {{}, State::Known};
    if (after.state == State::Absent) after = before;
  }
  change_.old_row = {olds.data(), statement == Statement::Insert ? 0 : width_};
  change_.new_row = {news.data(), statement == Statement::Delete ? 0 : width_};
  return &change_;
}

const RowChange* RowReader::refuse(const EntryHead& head, std::string_view what) {
  change_ = {head, what};
  change_.head.refused = true;
  return &change_;
}

}  // namespace adit::oracle

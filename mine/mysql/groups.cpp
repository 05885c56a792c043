#include "mine/mysql/groups.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "change/value.hpp"
#include "mine/mysql/lexer.hpp"
#include "mine/mysql/table_map.hpp"

namespace adit::binlog {
namespace {

constexpr uint8_t assigned_gtid_event = 33;
constexpr uint8_t tagged_gtid_event = 42;

/// The server quotes it as the session's settings say.
std::string savepoint_name(std::string_view text) {
  return lower(Lexer(text, ansi_quotes_mode).take().text);
}

/// The server takes É for é and for e. So only ASCII in both names tells two characters apart for certain.
bool may_be_same_savepoint(std::string a, std::string b) {
  for (std::string* name : {&a, &b}) std::erase_if(*name, [](char c) { return (c & 0xc0) == 0x80; });
  return std::ranges::equal(a, b, [](char x, char y) { return x == y || ((x | y) & 0x80) != 0; });
}

void note_table(Group& group, const Event& event) {
  if (event.sort != Sort::TableMap) return;
  const MapHead head = parse_map_head(event.body);
  group.tables.emplace(head.schema, head.table);
}

}  // namespace

void Group::let_go() {
  for (Cursor rest(held); !rest.done();) note_table(*this, take_held(rest));
  held.clear();
  is_held = false;
}

Event take_held(Cursor& held) {
  Event event;
  event.sort = static_cast<Sort>(held.get<uint8_t>());
  event.type = held.get<uint8_t>();
  event.time = held.get<uint32_t>();
  event.start = event.end = held.get<int64_t>();
  event.body = held.sized();
  return event;
}

Grouper::Step Grouper::take(const Event& event) {
  switch (event.sort) {
    case Sort::Other: return open_ ? Step::Frames : Step::Outside;
    // A group that is still open was cut short by a crash, and the server has rolled it back.
    case Sort::Format: open_ = false; return Step::Outside;
    case Sort::Incident:
      throw gap(fmt::format("the server has noted at SCN {} that its binary log lacks changes", event.start));
    case Sort::MariadbGtid: take_mariadb_gtid(event); return Step::Frames;
    case Sort::MysqlGtid: take_mysql_gtid(event); return Step::Frames;
    default: break;
  }
  require_sound(open_, "the binary log has a change outside a transaction");
  if (event.sort == Sort::Query) return take_query(event);
  if (event.sort == Sort::Commit) return close(event, Group::Ending::Commit);
  if (event.sort == Sort::XaPrepare) {
    const bool one_phase = Cursor(event.body).get<uint8_t>() != 0;
    return close(event, one_phase ? Group::Ending::Commit : Group::Ending::XaPrepare);
  }
  keep(event);
  return Step::Counts;
}

void Grouper::open(const Event& event, bool alone) {
  require_sound(!open_, "a transaction in the binary log has no end");
  std::string room = std::move(group_.held);
  room.clear();
  group_ = {.start = event.start, .held = std::move(room)};
  savepoints_.clear();
  open_ = true;
  alone_ = alone;
  void_ = false;
}

void Grouper::take_mariadb_gtid(const Event& event) {
  constexpr uint8_t standalone = 1;
  constexpr uint8_t has_commit_id = 2;
  constexpr uint8_t has_xid = 64 | 128;
  constexpr uint8_t starts_or_gives_up_alter = 2 | 8;
  Cursor cursor(event.body);
  const uint64_t sequence = little<8>(cursor);
  const uint64_t domain = little<4>(cursor);
  const auto flags = cursor.get<uint8_t>();
  open(event, (flags & standalone) != 0);
  group_.id = fmt::format("{}-{}-{}", domain, event.server, sequence);
  if ((flags & has_commit_id) != 0) cursor.take(8);
  void_ = (flags & has_xid) == 0 && !cursor.done() && (cursor.get<uint8_t>() & starts_or_gives_up_alter) != 0;
}

void Grouper::take_mysql_gtid(const Event& event) {
  open(event, true);
  if (event.type == tagged_gtid_event) return;  // It has an encoding of its own, and nothing that is needed.
  Cursor cursor(event.body);
  cursor.take(1);
  const std::string_view server = cursor.take(16);
  const uint64_t sequence = little<8>(cursor);
  if (event.type == assigned_gtid_event) {
    append_text(group_.id, {Form::Uuid, server});
    group_.id += fmt::format(":{}", sequence);
  }
  cursor.take(17);
  // The top bit says that the time on the server of origin follows.
  group_.commit_time = static_cast<int64_t>(little<7>(cursor) & ~(uint64_t{1} << 55));
}

Grouper::Step Grouper::take_query(const Event& event) {
  const Query query = parse_query(event, scratch_);
  group_.session = query.session;
  // The server writes these statements itself, always in this spelling.
  std::string_view text = query.text;
  const auto begins = [&](std::string_view words) {
    if (!text.starts_with(words)) return false;
    text.remove_prefix(words.size());
    return true;
  };
  if (text == "COMMIT") return close(event, Group::Ending::Commit);
  if (text == "ROLLBACK") return roll_back(event);
  if (text == "BEGIN" || begins("XA START ")) {
    alone_ = false;
  } else if (begins("XA END ")) {
    group_.xid = lower(text);
  } else if (const bool commits = begins("XA COMMIT "); commits || begins("XA ROLLBACK ")) {
    group_.xid = lower(text);
    return close(event, commits ? Group::Ending::XaCommit : Group::Ending::XaRollback);
  } else if (begins("SAVEPOINT ")) {
    savepoints_[savepoint_name(text)] = group_.count;
  } else if (begins("ROLLBACK TO ")) {
    roll_back_to(savepoint_name(text));
  } else {
    group_.has_statements = true;
    keep(event);
    if (alone_) void_ ? roll_back(event) : close(event, Group::Ending::Commit);
    return Step::Counts;
  }
  return Step::Frames;
}

Grouper::Step Grouper::roll_back(const Event& event) {
  group_.undo();
  return close(event, Group::Ending::Rollback);
}

void Grouper::roll_back_to(const std::string& savepoint) {
  const auto found = savepoints_.find(savepoint);
  const auto resembles = [&](const auto& entry) { return may_be_same_savepoint(entry.first, savepoint); };
  if (found == savepoints_.end() && std::ranges::any_of(savepoints_, resembles)) {
    throw gap(fmt::format(
        "the transaction at SCN {} rolls back to a savepoint that it may have set under another spelling",
        group_.start));
  }
  // One that was set before the transaction's first change is not in the log.
  const uint64_t first = found == savepoints_.end() ? 0 : found->second;
  while (!group_.undone.empty() && group_.undone.back().first >= first) group_.undone.pop_back();
  group_.undone.emplace_back(first, group_.count);
}

void Grouper::keep(const Event& event) {
  ++group_.count;
  if (group_.is_held && group_.held.size() + event.body.size() > most_held_) group_.let_go();
  if (!group_.is_held) return note_table(group_, event);
  put(group_.held, static_cast<uint8_t>(event.sort));
  put(group_.held, event.type);
  put(group_.held, event.time);
  put(group_.held, event.start);
  put_sized(group_.held, event.body);
}

Grouper::Step Grouper::close(const Event& event, Group::Ending ending) {
  open_ = false;
  group_.end = event.end;
  group_.ending = ending;
  if (group_.commit_time == 0) group_.commit_time = int64_t{event.time} * 1'000'000;
  return Step::Frames;
}

}  // namespace adit::binlog

#include <fmt/core.h>

#include "tests/base/property.hpp"
#include "tests/mine/wal_replay.hpp"
#include "tests/mine/wal_samples.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit::test::physical {
namespace {

using Lines = std::vector<std::string>;

const Path& spill_folder() {
  static const TempFolder folder;
  return folder.path();
}

/// The lines, joined by `; `.
std::string replayed(const std::vector<Draft>& drafts) {
  Replay replay(spill_folder());
  for (const Draft& draft : drafts) replay.take(draft);
  std::string text;
  for (const std::string& line : replay.lines) text.append(text.empty() ? "" : "; ").append(line);
  return text;
}

/// Sessions that write a log, with what each commit should give.
class History {
 public:
  void act(size_t session) {
    std::vector<Level>& levels = sessions_.at(session);
    const int64_t choice = any_between(0, 9);
    if (levels.empty() || choice < 2) {
      levels.push_back({next_xid_++});
    } else if (choice < 4) {
      end_level(levels, any_between(0, 2) > 0);
    }
    if (!levels.empty()) change(levels);
  }

  void end_all() {
    for (std::vector<Level>& levels : sessions_) {
      while (!levels.empty()) end_level(levels, any_between(0, 4) > 0);
    }
  }

  LogWriter writer;
  Lines expected;

 private:
  /// A transaction or a savepoint, with what the savepoints that it has released have done.
  struct Level {
    Xid xid = 0;
    bool has_written = false;
    std::vector<Xid> children;
    Lines lines;
  };

  void write(std::vector<Level>& levels, const Draft& draft) {
    const bool first = !std::exchange(levels.back().has_written, true);
    writer.add(first && levels.size() > 1 ? under(levels[0].xid, draft) : draft);
  }

  void change(std::vector<Level>& levels) {
    const Xid xid = levels.back().xid;
    Lines& lines = levels.back().lines;
    const int32_t id = ++last_id_;
    const int64_t kind = any_between(0, 7);
    if (kind == 0) {
      write(levels, heap_insert(xid, item_row(id, "a")));
      lines.push_back(fmt::format("+{}|a", id));
    } else if (kind == 1) {
      Draft update = heap_update(xid, item_row(id, "a"), item_row(id, "bc"));
      // The last two are a HOT update, and one onto a new page.
      update.info = any_of<uint8_t>({0x20, 0x40, 0xa0});
      write(levels, update);
      lines.push_back(fmt::format("-{0}|a+{0}|bc", id));
    } else if (kind == 2) {
      write(levels, heap_delete(xid, item_row(id)));
      lines.push_back(fmt::format("-{}|", id));
    } else if (kind == 3) {
      std::vector<std::string> rows;
      for (int64_t count = any_between(1, 4); count > 0; --count) {
        rows.push_back(item_row(id, std::string(count, 'm')));
        lines.push_back(fmt::format("+{}|{}", id, std::string(count, 'm')));
      }
      write(levels, multi_insert(xid, rows));
    } else if (kind == 4) {
      const bool confirmed = any_flag();
      write(levels, speculative_insert(xid, item_row(id, "s")));
      write(levels, speculation_end(xid, confirmed));
      if (confirmed) lines.push_back(fmt::format("+{}|s", id));
    } else if (kind == 5) {
      write(levels, heap_insert(xid, chunk_row(id, 0, "lar"), items_toast));
      write(levels, heap_insert(xid, chunk_row(id, 1, "ge"), items_toast));
      write(levels, heap_insert(xid, stored_row({{packed(id), 4}, {toast_pointer(id, 5, 5)}})));
      lines.push_back(fmt::format("+{}|large", id));
    } else if (kind == 6) {
      write(levels, logical_message(xid, "note", std::to_string(id)));
      lines.push_back(fmt::format("note: {}", id));
    } else {
      write(levels, heap_insert(xid, "of a table that is not published", 999));
    }
  }

  void end_level(std::vector<Level>& levels, bool kept) {
    const Level level = levels.back();
    levels.pop_back();
    if (!kept) {
      writer.add(rollback(level.xid, level.children));
    } else if (!levels.empty()) {
      Level& parent = levels.back();
      parent.children.push_back(level.xid);
      parent.children.insert(parent.children.end(), level.children.begin(), level.children.end());
      parent.lines.insert(parent.lines.end(), level.lines.begin(), level.lines.end());
    } else {
      writer.add(ending(
          {.committed = true, .xid = level.xid, .database = own_database, .subtransactions = level.children},
          {.name = any_flag() ? "prepared" : ""}));
      if (level.lines.empty()) return;
      expected.push_back(fmt::format("begin {}", level.xid));
      for (const std::string& line : level.lines) {
        if (!line.starts_with("note") && !std::exchange(described_, true)) expected.emplace_back("table 100");
        expected.push_back(line);
      }
      expected.emplace_back("commit");
    }
  }

  std::array<std::vector<Level>, 3> sessions_;
  Xid next_xid_ = any_of<Xid>({30, INT32_MAX - 5});
  int32_t last_id_ = 0;
  bool described_ = false;
};

TEST_CASE("interleaved transactions with savepoints give what they kept, in the order of their commits") {
  check_property(150, [] {
    History history;
    for (int64_t count = any_between(1, 40); count > 0; --count) history.act(any_between(0, 2));
    history.end_all();
    Replay replay(spill_folder());
    wal::Framer framer(small_format(), log_start);
    framer.feed(history.writer.bytes());
    while (const wal::Record* record = framer.next()) replay.take(*record);
    RC_ASSERT(replay.lines == history.expected);
    RC_ASSERT(!replay.assembler.oldest_open());
  });
}

TEST_CASE("records that change no published row give nothing") {
  Draft elsewhere = heap_insert(30, item_row(1));
  elsewhere.blocks[0].database = own_database + 1;
  const Draft lock = {Manager::Heap, 0x60, 30, "", {{items}}};
  const Draft prune = {Manager::Heap2, 0x10, 30, "", {{items}}};
  CHECK(replayed({elsewhere, lock, prune, heap_delete(30, "", items_toast, 0),
                  logical_message(30, "a", "b", false), logical_message(30, "a", "b", true, own_database + 1),
                  commit(30)})
            .empty());
}

TEST_CASE("a transaction with a record that lacks a whole row is left to the logical engine") {
  const std::string row = item_row(1);
  for (const Draft& draft :
       {heap_insert(31, "", items, 0), heap_insert(31, "", items, 4), multi_insert(31, {}, 2),
        heap_delete(31, row, items, 4), heap_update(31, row, row, 16), heap_update(31, row, row, 16 | 8),
        heap_update(31, row, row, 4), heap_update(31, row, row, 20 | 32), heap_update(31, row, row, 20 | 64),
        speculation_end(31, true)})
    CHECK(replayed({heap_insert(30, row), under(30, draft), commit(30, {31})}) == "leave 30");
  // The scan has not seen the subtransaction's first record, which names its transaction.
  CHECK(replayed({heap_insert(31, row), commit(30, {31})}) == "leave 30");
}

TEST_CASE("chunks serve all rows of a multi-insert, and no row after it") {
  const auto row = [](int32_t id) { return stored_row({{packed(id), 4}, {toast_pointer(id, 1, 1)}}); };
  const auto chunk = [](Oid id) { return heap_insert(30, chunk_row(id, 0, "x"), items_toast); };
  CHECK(replayed({chunk(1), chunk(2), chunk(3), multi_insert(30, {row(1)}, 8),
                  multi_insert(30, {row(2), row(3)}), heap_update(30, item_row(3, "x"), row(3)),
                  commit(30)}) == "begin 30; table 100; +1|x; +2|x; +3|x; -3|x+3|?; commit");
}

TEST_CASE("a commit tells its origin, and each table is described once") {
  const Draft insert = heap_insert(30, item_row(1));
  const std::string text = replayed(
      {insert, heap_delete(30, stored_row({}), all_types), insert,
       ending({.committed = true, .xid = 30, .database = own_database, .origin = 1, .origin_lsn = 77})});
  CHECK(text.starts_with("begin 30; from peer at 77; table 100; +1|; table 200; -NULL|"));
  CHECK(text.ends_with("|NULL|7; +1|; commit"));
}

TEST_CASE("a row that breaks its table's layout is an obstacle, and a miscounted insert is damage") {
  CHECK_THROWS_AS(replayed({heap_insert(30, item_row(1) + "x"), commit(30)}), wal::Obstacle);
  Draft insert = multi_insert(30, {item_row(1), item_row(2)});
  for (const int count : {1, 3}) {
    insert.main.replace(2, 2, packed(u16(count)));
    CHECK_THROWS_AS(replayed({insert}), Error);
  }
}

TEST_CASE("transactions that a crash has ended are forgotten, also where ids wrap around") {
  Replay replay(spill_folder());
  for (const Xid xid : {Xid{4}, UINT32_MAX - 1, UINT32_MAX, Xid{3}})
    replay.take(heap_insert(xid, item_row(1)));
  CHECK(replay.assembler.oldest_open() == UINT32_MAX - 1);
  replay.take(running_transactions({3, 4}, 5));
  CHECK(replay.assembler.oldest_open() == 3);
  replay.take(running_transactions({}, 5));
  CHECK(!replay.assembler.oldest_open());
}

TEST_CASE("a transaction that outgrows memory comes back in order, without what it rolled back") {
  const std::string name(30'000, 'n');
  Replay replay(spill_folder());
  Lines expected = {"begin 30", "table 100"};
  for (int32_t id = 0; id < 300; ++id) {
    const Xid xid = 31 + id % 2;
    replay.take(under(30, heap_insert(xid, item_row(id, name))));
    if (xid == 31) expected.push_back(fmt::format("+{}|{}", id, name));
  }
  expected.emplace_back("commit");
  CHECK(replay.assembler.find({.xid = 30})->entries.memory() < 150 * name.size());
  replay.take(rollback(32));
  replay.take(commit(30, {31}));
  CHECK((replay.lines == expected));
}

TEST_CASE("many open transactions spill together, though each would fit") {
  constexpr Xid count = 100;
  const std::string name(700'000, 'n');
  Draft insert = heap_insert(0, item_row(1, name));
  Replay replay(spill_folder());
  size_t memory = 0;
  for (insert.xid = 30; insert.xid < 30 + count; ++insert.xid) replay.take(insert);
  for (Xid xid = 30; xid < 30 + count; ++xid) memory += replay.assembler.find({.xid = xid})->entries.memory();
  CHECK(memory < count * name.size() / 2);
  replay.take(rollback(31));
  replay.take(heap_insert(30, item_row(2)));
  replay.take(commit(30));
  CHECK((replay.lines == Lines{"begin 30", "table 100", "+1|" + name, "+2|", "commit"}));
}

wal::Validity validity_of(const std::multiset<Xid>& authors, Xid settled, Xid next) {
  return {{.authors = {{items, authors}}, .unseen = {next, next}, .read_at = 1000}, settled};
}

TEST_CASE("descriptors hold once all their authors have ended, and cover only what begins later") {
  check_property(200, [] {
    const Xid base = any_of<Xid>({100, INT32_MAX - 4, UINT32_MAX - 12});
    std::vector<Xid> open;
    for (Xid step = 0; step < 8; ++step) {
      if (step == 4 || any_flag()) open.push_back(base + step);
    }
    // No commit of these will come: they are frozen, settled, or from an earlier round of ids.
    std::multiset<Xid> authors = {2, base - 1, base + 10};
    authors.insert(open.begin(), open.end());
    wal::Validity validity = validity_of(authors, base, base + 10);
    validity.see(wal::Record{.xid = base + 11});
    while (!open.empty()) {
      RC_ASSERT(!validity.holds());
      RC_ASSERT(!validity.covers(base + 12));
      const Xid xid = any_of(open);
      std::erase(open, xid);
      validity.see(wal::Record{.lsn = 999, .xid = xid});
      const int64_t manner = any_between(0, 2);
      if (manner == 0) validity.see(wal::Outcome{.xid = xid});
      if (manner == 1) validity.see(wal::Outcome{.xid = base - 2, .subtransactions = {xid}});
      if (manner == 2) validity.see(wal::Running{base, base + 12, open});
    }
    validity.see(wal::Record{.xid = base + 12});
    RC_ASSERT(validity.holds());
    RC_ASSERT(validity.covers(base + 12));
    RC_ASSERT(!validity.covers(base + 11));
    RC_ASSERT(!validity.covers(base + 9));
  });
}

TEST_CASE("descriptors hold at their snapshot at the latest, and no sooner if they await it") {
  wal::Validity validity = validity_of({50}, 40, 60);
  validity.see(wal::Record{.lsn = 999, .xid = 61});
  CHECK(!validity.holds());
  validity.see(wal::Record{.lsn = 1000, .xid = 62});
  CHECK(validity.covers(62));
  CHECK(!validity.covers(61));

  validity = validity_of({50}, 40, 60);
  validity.await_snapshot(2000);
  validity.see(wal::Outcome{.xid = 50});
  validity.see(wal::Record{.lsn = 1999});
  CHECK(!validity.holds());
  validity.see(wal::Record{.lsn = 2000});
  CHECK(validity.holds());
}

TEST_CASE("the mark of early transactions goes once they have ended, before ids can wrap around to it") {
  wal::Validity validity = validity_of({50}, 40, 60);
  validity.see(wal::Record{.xid = 61});
  validity.see(wal::Outcome{.xid = 50});
  validity.see(wal::Running{61, 63});
  CHECK(!validity.covers(61));
  validity.see(wal::Running{62, 63});
  CHECK(validity.covers(62 + (1U << 31)));
}

TEST_CASE("a commit's invalidations tell what it may have changed of the descriptors") {
  for (const int version : {15, 18}) {
    const wal::Format format = small_format(version);
    const auto touched = [&](int8_t cache, Oid database, Oid relation = items) {
      const wal::Touched found({.invalidations = {{cache, database, relation}}}, sample_descriptors(),
                               format);
      std::string text = std::string(found.general ? "general" : "") + (found.membership ? ", members" : "");
      for (const Oid oid : found.relations) text += std::to_string(oid);
      return text;
    };
    constexpr int8_t of_relation = wal::Invalidation::of_relation;
    CHECK(touched(of_relation, own_database) == "100");
    CHECK(touched(of_relation, own_database, items_toast) == "101");
    CHECK(touched(of_relation, own_database, 0) == "general");
    CHECK(touched(of_relation, own_database, 999).empty());
    CHECK(touched(of_relation, own_database + 1).empty());
    CHECK(touched(7, own_database).empty());
    CHECK(touched(format.caches.members, own_database) == "general, members");
    CHECK(touched(format.caches.origins, 0) == "general");
    for (const int8_t cache : {format.caches.enums, format.caches.schemas, format.caches.publications})
      CHECK(touched(cache, own_database) == "general");
  }
}

TEST_CASE(
    "the fuzzer's samples of the physical log are sound, and damage to them gives the decoder's own error") {
  const std::vector<std::string> samples = wal_samples();
  for (const std::string& sample : samples) {
    const Lines lines = decode_wal(sample, 7, spill_folder());
    CHECK((sample[0] == 'L' || sample[0] == 'R' ? lines.size() > 2 && lines.back() == "commit"
                                                : lines.size() == 1));
  }
  int refused = 0;
  check_property(3000, [&] {
    std::string input = any_of(samples);
    for (int64_t count = any_between(1, 3); count > 0; --count)
      input[any_between(1, std::ssize(input) - 1)] =
          static_cast<char>(any_of<int64_t>({0, 1, 255, any_between(0, 255)}));
    try {
      decode_wal(input, 64, spill_folder());
    } catch (const wal::Obstacle&) {
      ++refused;
    } catch (const Error& error) {
      RC_ASSERT(error.fault() == Fault::Damaged);
      ++refused;
    }
  });
  CHECK(refused > 500);
}

}  // namespace
}  // namespace adit::test::physical

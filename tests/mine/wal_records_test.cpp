#include "tests/base/property.hpp"
#include "tests/mine/wal_writer.hpp"

namespace adit::test::physical {
namespace {

std::string spell_record(const wal::Record& record) {
  return packed(record.lsn, record.end, record.xid, record.top_xid, record.origin, record.manager,
                record.info, record.database, record.file, record.block_data.size())
      .append(record.block_data)
      .append(record.main_data);
}

/// Bytes that differ from place to place, at the cost of one random number.
std::string any_filling(int64_t least, int64_t most) {
  std::string bytes(any_between(least, most), '\0');
  for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<char>(at * 7 + bytes.size());
  return bytes;
}

Draft any_draft() {
  if (any_between(0, 9) == 0) return {.info = 0x40};
  Draft draft{.manager = static_cast<Manager>(any_between(1, 21)),
              .info = u8(any_between(0, 255)),
              .xid = u32(any_integer()),
              .main = any_filling(0, any_of<int64_t>({0, 40, 700})),
              .top_xid = any_flag() ? u32(any_integer()) : 0,
              .origin = u16(any_between(0, 2))};
  for (int64_t count = any_between(0, 3); count > 0; --count) {
    draft.blocks.push_back({u32(any_between(1, 2)), any_filling(0, any_of<int64_t>({0, 90})),
                            any_filling(0, any_of<int64_t>({0, 90})),
                            any_of<uint8_t>({0, 1, 3, 4, 5, 9, 19})});
  }
  return draft;
}

/// A log, and what a framer should make of it.
struct KnownLog {
  void add(const Draft& draft) {
    const Place place = places.emplace_back(writer.add(draft));
    wal::Record record = draft.record();
    record.lsn = place.lsn;
    record.end = place.end;
    records.push_back(spell_record(record));
  }

  LogWriter writer;
  std::vector<Place> places;
  std::vector<std::string> records;
};

/// `log` begins at `log_start`. `step` tells how many bytes to feed next.
std::vector<std::string> framed(
    std::string_view log, const std::function<size_t()>& step = [] { return 4096; },
    int64_t start = log_start) {
  wal::Framer framer(small_format(), start);
  std::vector<std::string> records;
  while (framer.wanted() - log_start < std::ssize(log)) {
    const std::string piece(log.substr(framer.wanted() - log_start, step()));
    framer.feed(piece);
    while (const wal::Record* record = framer.next()) records.push_back(spell_record(*record));
  }
  return records;
}

std::function<size_t()> any_steps() {
  return [steps = std::array{any_between(1, 9), any_between(1, 30), any_between(1, 600)},
          turn = 0]() mutable { return steps.at(++turn % 3); };
}

TEST_CASE("records cross pages and segments, in whatever pieces the log arrives") {
  check_property(200, [] {
    KnownLog log;
    for (int64_t count = any_between(1, 8); count > 0; --count) log.add(any_draft());
    RC_ASSERT(framed(log.writer.bytes()) == log.records);
    RC_ASSERT(framed(log.writer.bytes(), any_steps()) == log.records);
    const int64_t skipped = any_between(0, std::ssize(log.places) - 1);
    log.records.erase(log.records.begin(), log.records.begin() + skipped);
    RC_ASSERT(framed(log.writer.bytes(), any_steps(), log.places[skipped].lsn) == log.records);
  });
}

TEST_CASE("a record may begin anywhere in a page, and arrive byte by byte") {
  for (size_t size = 0; size <= 520; size += 8) {
    KnownLog log;
    log.add({.main = std::string(size, 'a')});
    log.add(heap_insert(7, item_row(1)));
    log.add({.info = 0x40});
    log.add(commit(7));
    CHECK(framed(log.writer.bytes(), [] { return 1; }) == log.records);
  }
}

TEST_CASE("a framer goes on from where it has got to, if it is fed anew") {
  check_property(100, [] {
    KnownLog log;
    for (int count = 0; count < 4; ++count) log.add(any_draft());
    wal::Framer framer(small_format(), log_start);
    for (size_t index = 0; index < log.records.size(); ++index) {
      const std::string rest = log.writer.bytes().substr(framer.wanted() - log_start);
      framer.feed(rest);
      const wal::Record* record = framer.next();
      RC_ASSERT(record != nullptr);
      RC_ASSERT(spell_record(*record) == log.records[index]);
      RC_ASSERT(framer.passed() == log.places[index].end);
    }
  });
}

TEST_CASE("a record crosses pages and a segment of the server's own sizes, in both versions") {
  for (const int version : {150'004, 180'000}) {
    const wal::Format format = wal::format_of(version).value();
    const int64_t start = 3 * format.segment_size - format.page_size;
    const Draft draft{.main = std::string(20'000, 'm')};
    LogWriter writer(format, start);
    writer.add(draft);
    wal::Framer framer(format, start);
    framer.feed(writer.bytes());
    const wal::Record* record = framer.next();
    REQUIRE(record != nullptr);
    CHECK(record->main_data == draft.main);
    CHECK(record->end == start + 20'032 + 24 + 40 + 24);
  }
  CHECK(!wal::format_of(140'009));
}

TEST_CASE("a record that a crash has cut short is dropped, if the next page says so") {
  check_property(100, [] {
    KnownLog log;
    for (int64_t count = any_between(0, 2); count > 0; --count) log.add(any_draft());
    log.writer.add_torn(any_between(1, 5));
    const size_t page = log.writer.bytes().size();
    log.add(any_draft());
    std::string bytes = log.writer.bytes();
    RC_ASSERT(framed(bytes, any_steps()) == log.records);
    bytes[page + 2] = static_cast<char>(bytes[page + 2] & ~8);
    RC_ASSERT_THROWS_AS(framed(bytes), Error);
  });
}

TEST_CASE("no flipped bit of the log gives a record that was not written") {
  KnownLog log;
  log.add(heap_insert(7, item_row(1, std::string(100, 'a'))));
  log.add(commit(7));
  std::map<std::string, int> refusals;
  for (size_t bit = 0; bit < 8 * log.writer.bytes().size(); ++bit) {
    std::string bytes = log.writer.bytes();
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    try {
      // A greater size leaves it waiting for more.
      const std::vector<std::string> records = framed(bytes);
      REQUIRE(records.size() <= log.records.size());
      CHECK(std::equal(records.begin(), records.end(), log.records.begin()));
    } catch (const Error& error) {
      CHECK(error.fault() == Fault::Damaged);
      ++refusals[error.cause()];
    }
  }
  for (const char* cause : {"a record fails its checksum", "a record has an impossible size",
                            "a page has a wrong header", "a page does not continue the one before"})
    CHECK(refusals.contains(cause));
}

TEST_CASE("a sound record from another history does not follow the one before") {
  LogWriter ours;
  ours.add({.main = std::string(22, 'a')});
  LogWriter theirs;
  for (int count = 0; count < 3; ++count) theirs.add({});
  CHECK_THROWS_WITH(framed(ours.bytes() + theirs.bytes().substr(ours.bytes().size())),
                    doctest::Contains("does not follow"));
}

TEST_CASE("a record with a sound checksum is refused for its parts or its resource manager") {
  const auto frame = [](const Draft& draft, const std::string& body) {
    LogWriter writer;
    writer.add(draft, body);
    return framed(writer.bytes());
  };
  const std::string body = heap_insert(7, item_row(1)).body();
  CHECK(frame({}, body).size() == 1);
  // Cut to this size, it is a sound record with a block and no main data.
  const size_t without_main = body.size() - 5;
  for (size_t size = 1; size < body.size(); ++size) {
    if (size != without_main) CHECK_THROWS_AS(frame({}, body.substr(0, size)), Error);
  }
  CHECK_THROWS_WITH(frame({}, body + "x"), doctest::Contains("do not add up"));
  CHECK_THROWS_WITH(frame({}, packed(u8(33)) + body), doctest::Contains("does not know"));
  for (const int manager : {22, 128, 255})
    CHECK_THROWS_AS(frame({.manager = static_cast<Manager>(manager)}, body), wal::Obstacle);
}

std::string spell_outcome(const wal::Outcome& outcome) {
  std::string bytes =
      packed(outcome.committed, outcome.lsn, outcome.end, outcome.xid, outcome.database, outcome.time,
             outcome.origin, outcome.origin_lsn, outcome.subtransactions.size());
  for (const Xid xid : outcome.subtransactions) bytes += packed(xid);
  for (const auto& [cache, database, relation] : outcome.invalidations)
    bytes += packed(cache, database, relation);
  return bytes;
}

TEST_CASE("a commit or a rollback is read with any choice of parts, but only whole") {
  // It is used again and again, as by the engine, so nothing may be left of an earlier one.
  wal::Outcome read;
  check_property(300, [&] {
    wal::Outcome outcome{.committed = any_flag(),
                         .lsn = 8,
                         .end = 80,
                         .xid = u32(any_integer()),
                         .time = any_integer(),
                         .origin = u16(any_between(0, 1))};
    if (outcome.committed || any_flag()) outcome.database = own_database;
    if (outcome.origin != 0) outcome.origin_lsn = any_integer();
    for (int64_t count = any_between(-2, 4); count > 0; --count)
      outcome.subtransactions.push_back(u32(any_integer()));
    for (int64_t count = outcome.committed ? any_between(0, 2) : 0; count > 0; --count)
      outcome.invalidations.push_back(
          {static_cast<int8_t>(any_between(-5, 80)), u32(count), u32(any_integer())});
    const Extras extras{u32(any_between(0, 2)), u32(any_between(0, 2)), any_text({"g"}, 0, 1),
                        any_of<int>({15, 18})};
    const wal::Format format = small_format(extras.version);
    const Draft draft = ending(outcome, extras);
    wal::Record record = draft.record();
    record.lsn = outcome.lsn;
    record.end = outcome.end;
    RC_ASSERT(wal::read_outcome(record, format, read));
    RC_ASSERT(read.includes(outcome.xid));
    for (const Xid xid : outcome.subtransactions) RC_ASSERT(read.includes(xid));
    std::sort(outcome.subtransactions.begin(), outcome.subtransactions.end());
    RC_ASSERT(spell_outcome(read) == spell_outcome(outcome));

    const std::string wrong =
        any_flag() ? draft.main + "x" : draft.main.substr(0, any_between(0, std::ssize(draft.main) - 1));
    record.main_data = wrong;
    RC_ASSERT_THROWS_AS(wal::read_outcome(record, format, read), Error);
  });
}

TEST_CASE("a PREPARE, an assignment and a command's invalidations end no transaction") {
  wal::Outcome outcome;
  const auto read = [&](const Draft& draft) {
    return wal::read_outcome(draft.record(), small_format(), outcome);
  };
  for (const int info : {0x10, 0x50, 0x60}) CHECK(!read({Manager::Transaction, u8(info), 7}));
  CHECK_THROWS_WITH(read({Manager::Transaction, 0x70, 7}), doctest::Contains("does not know"));
  CHECK_THROWS_WITH(read(ending({.committed = true})), doctest::Contains("names no database"));
}

TEST_CASE("a list of running transactions tells which have ended, also where ids wrap around") {
  check_property(200, [] {
    const Xid base = any_of<Xid>({100, INT32_MAX - 4, UINT32_MAX - 4});
    std::vector<Xid> xids;
    for (Xid step = 1; step < 9; ++step) {
      if (any_flag()) xids.push_back(base + step);
    }
    const bool overflowed = !xids.empty() && any_flag();
    const wal::Running running =
        wal::read_running(running_transactions(xids, base + 9, overflowed).record()).value();
    bool seen_one = false;
    for (Xid step = 0; step < 11; ++step) {
      const bool listed = std::count(xids.begin(), xids.end(), base + step) > 0;
      seen_one = seen_one || listed;
      RC_ASSERT(running.has_ended(base + step) == (step < 9 && !listed && !(overflowed && seen_one)));
    }
  });
  CHECK(!wal::read_running({.manager = Manager::Standby, .info = 0x20}));
  CHECK(!wal::read_running({.manager = Manager::Heap, .info = 0x10}));
}

}  // namespace
}  // namespace adit::test::physical

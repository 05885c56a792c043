#include "base/checksum.hpp"
#include "tests/base/failures.hpp"
#include "tests/trail/history.hpp"

namespace adit::trail {
namespace {

namespace fs = std::filesystem;
using test::fault_of;
using test::mentions;
using test::message_of;
using test::TrailFixture;

/// The commits 10, 20 and 30, each in a file of its own, after the file with the definition.
struct RotatedTrail : TrailFixture {
  RotatedTrail() {
    Writer writer(folder, 0);
    for (const Scn scn : {10, 20, 30}) commit(writer, scn, "x");
  }
};

/// The commit 10, then a load at 20 that has one row so far, then the commit 30.
struct LoadingTrail : TrailFixture {
  LoadingTrail() {
    Writer writer(folder, no_rotation);
    commit(writer, 10, "before");
    writer.add(load);
    commit(writer, 30, "after");
    writer.sync();
    rows.define(test::sample_table({"a"}));
    rows.add(std::vector{test::text_cell("loaded")});
  }

  Load load{{20}, TableId{1}, 1, true};
  LoadWriter rows{folder, load};
};

TEST_CASE_FIXTURE(TrailFixture, "a reader is given only what is synced") {
  Writer writer(folder, no_rotation);
  Reader early(folder, "CSV", 0);
  commit(writer, 10, "one");
  CHECK(early.next() == Item::End);
  CHECK(writer.durable().commit_scn == 0);
  writer.begin({20});
  insert(writer, std::string(usual_block_size, 'x'));
  writer.sync();
  std::string text;
  read_into(early, text);
  CHECK(text == "I1:one C10 ");
  CHECK(writer.durable().commit_scn == 10);
}

TEST_CASE_FIXTURE(TrailFixture, "a writer that is dropped within a transaction leaves nothing of it") {
  {
    Writer writer(folder, no_rotation);
    commit(writer, 10, "one");
    writer.begin({20});
    writer.define(test::sample_table({"a", "b"}));
    insert(writer, std::string(usual_block_size, 'x'));
  }
  Writer writer(folder, no_rotation);
  CHECK(writer.position().log == 10);
  commit(writer, 20, "two");
  writer.sync();
  CHECK(read() == "I1:one C10 I1:two C20 ");
  CHECK(fs::file_size(folder.file(1)) < usual_block_size);
}

TEST_CASE_FIXTURE(TrailFixture, "every cut of the unsynced tail recovers to a whole transaction") {
  std::map<uint64_t, Scn> ends;
  std::string status;
  Writer writer(folder, no_rotation);
  for (const Scn scn : {10, 20, 30}) {
    commit(writer, scn, "x");
    writer.sync();
    ends[fs::file_size(folder.file(1))] = scn;
    if (scn == 10) status = test::read_file(folder.mine_status());
  }
  test::write_file(folder.mine_status(), status);
  for (uint64_t size = ends.rbegin()->first; size >= ends.begin()->first; --size) {
    CAPTURE(size);
    fs::resize_file(folder.file(1), size);
    const auto whole = std::prev(ends.upper_bound(size));
    const Tail tail = find_tail(folder);
    CHECK(tail.progress() == Progress{{1, whole->first}, whole->second, {1, whole->second, ""}});
  }
  fs::resize_file(folder.file(1), ends.begin()->first - 1);
  CHECK(fault_of([&] { find_tail(folder); }) == Fault::Damaged);
}

TEST_CASE_FIXTURE(TrailFixture, "every flipped byte of synced data is an error, and never a wrong row") {
  Writer writer(folder, no_rotation);
  for (const Scn scn : {10, 20}) {
    commit(writer, scn, "x");
    writer.sync();
  }
  const std::string sound = read();
  REQUIRE(sound == "I1:x C10 I1:x C20 ");
  const std::string bytes = test::read_file(folder.file(1));
  File file = File::open_to_write(folder.file(1));
  for (size_t at = 0; at < bytes.size(); ++at) {
    CAPTURE(at);
    file.write_at(at, std::string(1, static_cast<char>(bytes[at] ^ (1 << at % 8))));
    std::string text;
    CHECK(fault_of([&] {
            Reader reader(folder, "APPLY", 0);
            read_into(reader, text);
          }) == Fault::Damaged);
    CHECK(sound.starts_with(text));
    CHECK(fault_of([&] { find_tail(folder); }) == Fault::Damaged);
    file.write_at(at, bytes.substr(at, 1));
  }
}

TEST_CASE_FIXTURE(RotatedTrail, "a missing file is a gap that names it, for those who need it") {
  fs::remove(folder.file(3));
  CHECK(fault_of([&] { read(); }) == Fault::Gap);
  CHECK(mentions(message_of([&] { read(10); }), "00000003.fcd"));
  CHECK(read(20) == "I1:x C30 ");
  fs::remove(folder.file(4));
  CHECK(fault_of([&] { find_tail(folder); }) == Fault::Gap);
}

TEST_CASE_FIXTURE(RotatedTrail, "a position that is no commit of the trail is a gap") {
  CHECK(fault_of([&] { read(15); }) == Fault::Gap);
  CHECK(fault_of([&] { read(31); }) == Fault::Gap);
}

TEST_CASE_FIXTURE(RotatedTrail, "a file of another pipeline, place or version is refused") {
  CHECK(fault_of([&] { find_tail({temp.path(), "ffffffffffffffff"}); }) == Fault::Identity);
  std::string bytes = test::read_file(folder.file(3));
  test::write_file(folder.file(4), bytes);
  CHECK(fault_of([&] { read(); }) == Fault::Identity);
  store<uint32_t>(&bytes[8], 2);
  store(&bytes[52], checksum(bytes.substr(0, 52)));
  test::write_file(folder.file(4), bytes);
  CHECK(fault_of([&] { read(); }) == Fault::NewerFormat);
}

TEST_CASE_FIXTURE(RotatedTrail, "a purge deletes only what every reader has passed") {
  folder.purge({});
  read();
  folder.purge({"APPLY", "CSV"});
  CHECK(folder.files() == std::vector<uint32_t>{1, 2, 3, 4});
  const Reader slow(folder, "CSV", 10);
  folder.purge({"APPLY"});
  CHECK(folder.files() == std::vector<uint32_t>{3, 4});
  CHECK(read(10, "CSV") == "I1:x C20 I1:x C30 ");
  folder.purge({});
  CHECK(folder.files() == std::vector<uint32_t>{4});
  CHECK(fault_of([&] { read(0, "CSV"); }) == Fault::Gap);
  CHECK(read(0, "APPLY2") == "I1:x C30 ");
}

TEST_CASE_FIXTURE(TrailFixture, "a trail that begins again is joined from any earlier SCN") {
  Writer writer(folder, no_rotation);
  writer.restart_above(100);
  commit(writer, 7, "x");
  writer.sync();
  for (const Scn after : {0, 42, 100}) CHECK(read(after) == "I1:x C101 ");
  CHECK(read(101).empty());
}

TEST_CASE_FIXTURE(LoadingTrail, "a reader stops before a running load, and has it whole once it finishes") {
  CHECK(read() == "I1:before C10 ");
  CHECK(waits_for_load(folder, read_progress(folder.reader_status("APPLY")).value_or(Progress{})));
  rows.define(test::sample_table({"a", "b"}));
  rows.add(std::vector{test::text_cell("wide"), Cell{}});
  rows.finish();
  CHECK(load_outcome(folder, 1) == LoadOutcome::Finished);
  CHECK(read(10) == "T1: L2:loaded L3:wide|NULL C20 I1:after C30 ");
  CHECK(read(20) == "I1:after C30 ");
}

TEST_CASE_FIXTURE(LoadingTrail, "a cancelled load gives neither rows nor its truncation") {
  rows.add(std::vector{test::text_cell(std::string(usual_block_size, 'x'))});
  LoadWriter::cancel(folder, 1);
  CHECK(load_outcome(folder, 1) == LoadOutcome::Cancelled);
  CHECK(read(10) == "C20 I1:after C30 ");
}

TEST_CASE_FIXTURE(LoadingTrail, "a load that is cut short is damage, and one that is gone is a gap") {
  rows.finish();
  fs::resize_file(folder.load_file(1), fs::file_size(folder.load_file(1)) - 1);
  CHECK(fault_of([&] { read(); }) == Fault::Damaged);
  fs::remove(folder.load_file(1));
  CHECK(fault_of([&] { read(); }) == Fault::Gap);
}

TEST_CASE_FIXTURE(LoadingTrail, "a load stream is purged with the file that has its record") {
  rows.finish();
  const std::string whole = read();
  folder.purge({"APPLY"});
  CHECK(read(0, "CSV") == whole);
  Writer writer(folder, no_rotation);
  commit(writer, 40, "x");
  writer.sync();
  read(30);
  read(30, "CSV");
  folder.purge({"APPLY"});
  CHECK(folder.load_streams().empty());
}

/// Assembled from docs/trail.md. Users have such files, so these bytes never change.
std::string version_1_file() {
  return test::from_hex(
             "414449544643440a000000010000000130313233343536373839616263646566"
             "0000000000000000000000000000000000000000066ba38abaa2975b"
             "bb56cfff3679601e0000026200000001"
             "5400000220") +
         R"({"id":1,"engine":"postgresql","has_schemas":true,"name":["shop","items"],"prepared_as":["s)"
         R"(hop","items"],"columns":[{"id":1,"name":"n","type":{"kind":"int32"},"key":true},{"id":2,"n)"
         R"(ame":"t","type":{"kind":"text"}}],"values_can_lack":false,"rules":{"schema":"","table":"",)"
         R"("follows_ddl":true,"inserts":true,"deletes":true,"truncations":true,"updates":"both","old_)"
         R"(prefix":"OLD_","new_prefix":"NEW_","metadata_names":{}},"state":{"phase":"live","needs_rel)"
         R"(oad":false,"loaded":0,"load_stream":0,"load_request":0},"object":0,"parts":[],"last_column)"
         R"(":2})" +
         test::from_hex(
             "42000000140000000000000064000000000000000502373700"
             "520000000f015550000204000000070e0161ff00"
             "430000000b01000000000000006c0164");
}

TEST_CASE_FIXTURE(TrailFixture, "a file of version 1 still opens") {
  test::write_file(folder.file(1), version_1_file());
  const Writer writer(folder, no_rotation);
  CHECK(writer.position() == SourcePosition{1, 108, "d"});
  Reader reader(folder, "APPLY", 0);
  REQUIRE(reader.next() == Item::Definition);
  Table table = test::sample_table({"n", "t"});
  table.columns[0] = {1, "n", {Kind::Int32}, true};
  table.state.fed = true;  // A file that does not say may have had rows.
  CHECK(reader.table() == table);
  REQUIRE(reader.next() == Item::Change);
  CHECK(reader.transaction() == Transaction{100, 5, "77", ""});
  CHECK(reader.change().scn == 60);
  CHECK(test::spell_cells(reader.change().old_row) == "7|a");
  CHECK(test::spell_cells(reader.change().new_row) == "7|NULL");
  CHECK(reader.next() == Item::Commit);
  CHECK(reader.next() == Item::End);
}

}  // namespace
}  // namespace adit::trail

#include "base/network.hpp"
#include "channel/far_readers.hpp"
#include "channel/packing.hpp"
#include "channel/replica.hpp"
#include "channel/sender.hpp"
#include "config/registry.hpp"
#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"
#include "tests/trail/history.hpp"

namespace adit::channel {
namespace {

namespace fs = std::filesystem;
using test::any_between;
using test::any_flag;
using test::any_integer;
using test::fault_of;
using test::TrailFixture;

/// Mine's side: a trail with its registry.
struct Origin : TrailFixture {
  Origin() { revise(); }

  uint64_t revise() {
    Settings settings(temp.path() / "adit.ddc");
    settings.set("DATA_DIR", ".");
    RegistryFile file(settings);
    Registry registry = file.load();
    registry.pipeline = folder.pipeline();
    ++registry.start.epoch;
    file.save(registry);
    return file.revision();
  }

  void load(trail::Writer& writer, int rows, bool finishes = true) {
    const trail::Load load{{++scn}, TableId{1}, trail::free_load_stream(folder)};
    trail::LoadWriter out(folder, load);
    writer.add(load);
    out.define(writer.tables().at(TableId{1}));
    const std::string text(100'000, 'l');
    for (int row = 0; row < rows; ++row) out.add(std::vector{test::text_cell(text)});
    if (finishes) out.finish();
  }

  /// Within a property: commits small and large, loads, and ends of a writer, also within a transaction.
  void write_any_history() {
    for (int64_t runs = any_between(1, 3); runs > 0; --runs) {
      trail::Writer writer(folder, any_flag() ? 200 : no_rotation);
      for (int64_t steps = any_between(1, 5); steps > 0; --steps) {
        commit(writer, ++scn, std::string(test::any_of<size_t>({1, 50, 50, 300'000, 600'000}), 'c'));
        if (any_between(0, 4) == 0) load(writer, static_cast<int>(any_between(0, 7)));
        if (any_flag()) writer.sync();
      }
      writer.sync();
      writer.begin({scn + 1});
      if (any_flag()) insert(writer, std::string(300'000, 'u'));
    }
  }

  Scn scn = 0;
};

/// The far side.
struct Destination : TrailFixture {
  Destination() { reopen(); }

  void reopen(Scn wanted_after = 0) {
    replica.emplace(folder, wanted_after, [](Scn) {});
  }

  void take(std::string_view parcel) {
    if (parcel.front() == static_cast<char>(Parcel::File)) replica->take_file(parcel.substr(1));
    if (parcel.front() == static_cast<char>(Parcel::Piece)) replica->take_piece(get_piece(parcel.substr(1)));
  }

  /// One connection. False if it has ended at the limit.
  bool fetch(const Path& root, Sender::Of kind = Sender::Of::Original, int64_t limit = 1000) {
    Sender sender(root, kind, from_text<Holding>(to_text(replica->resume())));
    for (; limit > 0; --limit) {
      const std::optional<std::string_view> parcel = sender.next();
      if (!parcel) return true;
      take(*parcel);
    }
    return false;
  }

  std::optional<Replica> replica;
};

/// The files of a folder, by their paths within it.
std::map<Path, std::string> contents_of(const Path& root) {
  std::map<Path, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(root)] = test::read_file(entry.path());
  }
  return files;
}

TEST_CASE(
    "a replica reads as the original, wherever the link is cut or the far side loses its unsynced bytes") {
  test::check_property(25, [] {
    Origin origin;
    origin.write_any_history();
    const std::string expected = origin.read();
    Destination far;
    for (int cuts = 0; cuts < 12 && !far.fetch(origin.folder.root(), Sender::Of::Original, any_between(2, 6));
         ++cuts) {
      RC_ASSERT(expected.starts_with(far.read()));
      if (any_flag()) continue;
      if (const std::vector<uint32_t> files = far.folder.files(); !files.empty() && any_flag()) {
        const Path last = far.folder.file(files.back());
        fs::resize_file(last, any_between(0, static_cast<int64_t>(fs::file_size(last))));
      }
      far.reopen();
    }
    RC_ASSERT(far.fetch(origin.folder.root()));
    RC_ASSERT(far.read() == expected);
  });
}

TEST_CASE("files that are copied in any order, and in part, are waited for and never misread") {
  test::check_property(25, [] {
    Origin origin;
    origin.write_any_history();
    const std::string expected = origin.read();
    std::map<Path, std::string> due = contents_of(origin.folder.root());
    const test::TempFolder copy;
    Destination far;
    Sender sender(copy.path(), Sender::Of::Copy, far.replica->resume());
    for (int step = 0; !due.empty(); ++step) {
      const auto file = std::next(due.begin(), any_between(0, std::ssize(due) - 1));
      const bool whole = step > 20 || any_flag();
      std::string bytes =
          file->second.substr(0, whole ? std::string::npos : any_between(0, std::ssize(file->second)));
      if (any_flag()) bytes.resize(file->second.size());  // As when the size is set first.
      if (any_flag()) fs::remove(copy.path() / file->first);
      test::write_file(copy.path() / file->first, bytes);
      if (whole) due.erase(file);
      while (const std::optional<std::string_view> parcel = sender.next()) far.take(*parcel);
      RC_ASSERT(expected.starts_with(far.read()));
    }
    RC_ASSERT(far.read() == expected);
  });
}

TEST_CASE("a replica passes over parcels that it has had, and refuses to step over one") {
  Origin origin;
  trail::Writer writer(origin.folder, 200);
  Origin::commit(writer, ++origin.scn, std::string(600'000, 'c'));
  origin.load(writer, 4);
  Origin::commit(writer, ++origin.scn, "last");
  writer.sync();
  std::vector<std::string> parcels;
  Sender sender(origin.folder.root(), Sender::Of::Original, {});
  while (const std::optional<std::string_view> parcel = sender.next()) parcels.emplace_back(*parcel);

  Destination far;
  for (size_t count = 1; count <= parcels.size(); ++count) {
    if (count > 2 && count < parcels.size()) CHECK(fault_of([&] { far.take(parcels[count]); }) == Fault::Gap);
    for (size_t index = 0; index < count; ++index) far.take(parcels[index]);
  }
  CHECK(far.read() == origin.read());

  Destination damaged;
  damaged.take(parcels[1]);
  parcels[2].back() ^= 1;
  CHECK(fault_of([&] { damaged.take(parcels[2]); }) == Fault::Damaged);
}

TEST_CASE("a copy's changes wait for the rules that they were mined under") {
  Origin origin;
  const test::TempFolder copy;
  const Path registry = SharedRegistry::path_in(copy.path());
  const std::string earlier = test::read_file(SharedRegistry::path_in(origin.folder.root()));
  trail::Writer writer(origin.folder, Origin::no_rotation);
  writer.set_revision(origin.revise());
  Origin::commit(writer, 1, "a");
  writer.sync();
  test::replace_with_copy(origin.folder.root(), copy.path());
  const std::string later = test::read_file(registry);
  Destination far;
  for (const std::string& text :
       {earlier, later.substr(0, later.size() - 1), later.substr(0, later.size() / 2)}) {
    test::write_file(registry, text);
    far.fetch(copy.path(), Sender::Of::Copy);
    CHECK(far.read().empty());
  }
  test::write_file(registry, later);
  far.fetch(copy.path(), Sender::Of::Copy);
  CHECK(far.read() == origin.read());
}

TEST_CASE("a sender starts at the far target's position, and names a file that is gone or another") {
  Origin origin;
  const auto write = [&](const char* text) {
    trail::Writer writer(origin.folder, Origin::no_rotation);
    Origin::commit(writer, ++origin.scn, text);
    writer.sync();
  };
  write("a");
  Destination behind;
  behind.fetch(origin.folder.root());
  write("b");
  const test::TempFolder backup;
  test::replace_with_copy(origin.folder.root(), backup.path());
  write("c");

  Destination far;
  far.reopen(2);
  far.fetch(origin.folder.root());
  CHECK(far.folder.files() == std::vector<uint32_t>{3});
  CHECK(far.read(2) == origin.read(2));

  origin.folder.purge({"APPLY"});
  for (const Sender::Of kind : {Sender::Of::Original, Sender::Of::Copy})
    CHECK(fault_of([&] { behind.fetch(origin.folder.root(), kind); }) == Fault::Gap);

  test::replace_with_copy(backup.path(), origin.folder.root());
  CHECK(fault_of([&] { far.fetch(origin.folder.root()); }) == Fault::Gap);
  --origin.scn;
  write("d");
  CHECK(fault_of([&] { far.fetch(origin.folder.root()); }) == Fault::Gap);
}

TEST_CASE("a reader of a replica goes from an old trail, with a load that never ended, into a new one") {
  Origin origin;
  Destination far;
  {
    trail::Writer writer(origin.folder, Origin::no_rotation);
    Origin::commit(writer, ++origin.scn, "old");
    origin.load(writer, 1, false);
    writer.sync();
  }
  far.fetch(origin.folder.root());
  trail::Reader reader(far.folder, "APPLY", 0);
  std::string text;
  Destination::read_into(reader, text);

  fs::remove_all(origin.folder.root());
  origin.revise();
  trail::Writer writer(origin.folder, Origin::no_rotation);
  writer.restart_above(10, 0x20000);
  writer.define(test::sample_table({"a", "b"}));
  Origin::commit(writer, 11, "new");
  writer.sync();
  far.fetch(origin.folder.root());
  Destination::read_into(reader, text);
  CHECK(test::mentions(text, "old"));
  CHECK(test::mentions(text, "C1 C2 I1:"));
  CHECK(text.ends_with("C11 "));
}

TEST_CASE("files that are passed stay for their time, but give way when room is short") {
  Origin origin;
  trail::Writer writer(origin.folder, 1);
  for (Scn scn = 1; scn <= 5; ++scn) Origin::commit(writer, scn, std::string(10'000, 'k'));
  origin.read();
  const std::vector<uint32_t> files = origin.folder.files();
  origin.folder.purge({}, {std::chrono::hours(1), 1 << 20});
  CHECK(origin.folder.files() == files);
  fs::last_write_time(origin.folder.file(1), fs::file_time_type::clock::now() - std::chrono::hours(2));
  origin.folder.purge({}, {std::chrono::hours(1), 1 << 20});
  CHECK(origin.folder.files().front() == 2);
  origin.folder.purge({}, {std::chrono::hours(1), 50'000});
  CHECK(origin.folder.files().size() == 3);
  CHECK(origin.folder.first_file() == origin.folder.files().front());
}

TEST_CASE("parcels survive packing, however the bytes are sliced") {
  test::check_property(60, [] {
    std::vector<std::string> sent;
    Packer packer;
    std::string packed;
    for (int64_t count = any_between(1, 6); count > 0; --count) {
      sent.push_back(test::any_bytes(any_between(1, 30)) +
                     std::string(any_flag() ? 0 : any_between(0, 400'000), 'p'));
      packer.add(sent.back(), packed);
      if (count == 1 || any_flag()) packer.flush(packed);
    }
    std::vector<std::string> got;
    Unpacker unpacker;
    for (std::string_view rest = packed; !rest.empty();) {
      const std::string_view slice = rest.substr(0, any_between(1, 40));
      unpacker.add(slice, [&](std::string_view parcel) { return !got.emplace_back(parcel).empty(); });
      rest.remove_prefix(slice.size());
    }
    RC_ASSERT(got == sent);
  });
  CHECK(fault_of([] { Unpacker().add("<html>no zstd</html>", {}); }) == Fault::Unreachable);
}

TEST_CASE("pieces, holdings, heads and receipts survive, and other text is refused") {
  test::check_property(100, [] {
    const auto small = [] { return static_cast<uint32_t>(any_integer()); };
    const auto large = [] { return static_cast<uint64_t>(any_integer()); };
    const std::string bytes = test::any_bytes(any_between(0, 9));
    const Piece piece{any_integer(), {small(), large()}, bytes};
    std::string parcel;
    put_piece(parcel, piece);
    RC_ASSERT(get_piece(std::string_view(parcel).substr(1)) == piece);
    const trail::Progress progress{{small(), large()}, any_integer(), {small(), any_integer(), ""}, small()};
    const Holding holding{progress.place,
                          any_integer(),
                          any_integer(),
                          progress.source,
                          large(),
                          large(),
                          {{small(), any_integer(), large()}}};
    RC_ASSERT(from_text<Holding>(to_text(holding)) == holding);
    const Head head{progress, "paused", any_integer(), "a\"\n", "é"};
    RC_ASSERT(from_text<Head>(to_text(head)) == head);
    const Receipt receipt{"p", "r", progress, any_flag()};
    const std::string text = to_text(receipt);
    RC_ASSERT(from_text<Receipt>(text) == receipt);
    RC_ASSERT(fault_of([&] { from_text<Receipt>(text.substr(0, any_between(0, std::ssize(text) - 1))); }) ==
              Fault::BadUrl);
  });
  CHECK(fault_of([] { from_text<Head>(R"({"version":2})"); }) == Fault::NewerFormat);
}

TEST_CASE("a receipt is stored only under a far reader's name, and for its own pipeline") {
  const TrailFixture trail;
  for (const char* name : {"APPLY", "CSV", "APPLY@", "APPLY@a/b", "../APPLY@a", "APPLY@Big"})
    CHECK(fault_of([&] {
            store_receipt(trail.folder, {trail.folder.pipeline(), name}, true);
          }) == Fault::BadSetting);
  CHECK(fault_of([&] { store_receipt(trail.folder, {"another", "APPLY@a"}, true); }) == Fault::Identity);
  CHECK(trail.folder.known_readers().empty());
  store_receipt(trail.folder, {trail.folder.pipeline(), "APPLY@a", {{3, 70}, 9}, false}, true);
  const std::vector<FarReader> readers = far_readers(trail.folder);
  REQUIRE(readers.size() == 1);
  CHECK(readers[0].progress.commit_scn == 9);
  CHECK_FALSE(readers[0].in_touch(std::chrono::hours(1)));
}

TEST_CASE("an address reads back from its text, and only this machine's own are loopback") {
  test::check_property(200, [] {
    const std::string text =
        test::any_text({"a", "DB-1", ".", ":", "[", "]", "::1", "127.0.0.1", "80", "0", "/", " "}, 0, 5);
    Address address;
    if (fault_of([&] { address = Address::parse(text, "it"); }) == Fault::BadSetting) return;
    RC_ASSERT(Address::parse(address.text(), "it") == address);
  });
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:1", "LOCALHOST:1", "[::1]:1"})
    CHECK(Address::parse(text, "it").is_loopback());
  for (const char* text : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example.com:1", "localhost.example.com:1"})
    CHECK_FALSE(Address::parse(text, "it").is_loopback());
  for (const char* text :
       {"", "7901", ":7901", "db", "db:0", "db:65536", "::1:80", "1.2.3:80", "a b:1", "db:1/x"})
    CHECK(fault_of([&] { Address::parse(text, "it"); }) == Fault::BadSetting);
}

}  // namespace
}  // namespace adit::channel

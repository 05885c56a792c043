#include "channel/broker_message.hpp"

#include "tests/base/failures.hpp"
#include "tests/base/property.hpp"

namespace adit::channel {
namespace {

Envelope any_envelope() {
  const auto small = [] { return static_cast<uint32_t>(test::any_between(0, 1000)); };
  const uint32_t part = small();
  return {"0123456789abcdef",
          {test::any_integer(), part + 1 + small()},
          {{small(), small()}, test::any_integer()},
          part,
          part + 1 + small(),
          test::any_bytes(test::any_between(0, 20))};
}

TEST_CASE("an envelope reads back, and no damage to one goes unseen") {
  test::check_property(300, [] {
    const Envelope envelope = any_envelope();
    std::string message = encode_envelope(envelope);
    const bool same =
        decode_envelope(message) == envelope && message.size() == envelope_size + envelope.bytes.size();
    RC_ASSERT(same);
    char& byte = message[test::any_between(0, std::ssize(message) - 1)];
    byte = static_cast<char>(byte ^ test::any_between(1, 255));
    bool read = false;
    test::fault_of([&] { read = decode_envelope(message).has_value(); });
    RC_ASSERT(!read);
  });
  CHECK_FALSE(decode_envelope("a stranger's message"));
}

TEST_CASE("a batch gives back its parcels, however it was cut, and however often it was begun") {
  test::check_property(100, [] {
    std::vector<std::string> parcels(test::any_between(1, 4));
    BatchWriter writer;
    for (std::string& parcel : parcels) writer.add(parcel = "B" + test::any_bytes(test::any_between(0, 60)));
    const BatchEnd end{{.place = {3, 100}, .commit_scn = test::any_integer(), .loads = {{1, 2}}},
                       {{3, 60}, 1}};
    const std::string batch = writer.finish(end);
    const size_t room = test::any_between(20, 400);
    const auto parts = static_cast<uint32_t>((batch.size() + room - 1) / room);

    BatchJoiner joiner;
    std::vector<std::string> joined;
    const auto send = [&](int64_t from, int64_t to) {
      for (auto part = static_cast<uint32_t>(from); part < to; ++part) {
        if (const auto whole =
                joiner.add({.part = part, .parts = parts, .bytes = batch.substr(part * room, room)}))
          joined.emplace_back(*whole);
      }
    };
    send(test::any_between(1, parts), parts);
    send(0, test::any_between(0, parts - 1));
    send(0, parts);
    RC_ASSERT(joined == std::vector{batch});

    std::vector<std::string> read;
    const bool same =
        read_batch(batch, [&](std::string_view parcel) { return !read.emplace_back(parcel).empty(); }) == end;
    RC_ASSERT(same && read == parcels);
    const std::string cut = batch.substr(0, test::any_between(0, std::ssize(batch) - 1));
    RC_ASSERT(test::fault_of([&] { read_batch(cut, [](std::string_view) { return true; }); }) != Fault{});
  });
}

}  // namespace
}  // namespace adit::channel

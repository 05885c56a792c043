#pragma once

#include <optional>
#include <string>
#include <vector>

#include "channel/packing.hpp"
#include "channel/parcel.hpp"

/// The trail in a broker. Parcels are packed into batches, and a batch is cut into as many messages as the
/// broker's limit asks for. docs/trail.md specifies the bytes.
namespace adit::channel {

/// Where in the trail a batch begins. It never falls along a stream, so a stream can be searched by it.
struct Landmark {
  /// The end of the last whole block before the batch. A file's first batch has offset 0.
  trail::Place place;
  /// Of the last commit before that file.
  Scn file_scn = 0;

  bool operator==(const Landmark&) const = default;
};

/// Which stream a message was meant for, and its sequence there. One that was stored anywhere else has come
/// late, from a connection that was given up, and does not count.
struct Postmark {
  /// When the stream was made, by the broker's clock.
  int64_t stream = 0;
  uint64_t sequence = 0;

  bool operator==(const Postmark&) const = default;
};

struct Envelope {
  std::string pipeline;
  Postmark postmark;
  Landmark landmark;
  /// It holds this part, from 0, of a batch that has so many.
  uint32_t part = 0;
  uint32_t parts = 1;
  std::string bytes;

  bool operator==(const Envelope&) const = default;
  bool ends_batch() const { return part + 1 == parts; }
};

/// What a message has beside `bytes`.
constexpr size_t envelope_size = 80;

std::string encode_envelope(const Envelope& envelope);
/// Nothing if it is not Adit's. Throws if it is of a newer version, or damaged.
std::optional<Envelope> decode_envelope(std::string_view message);

/// How far a stream has got with a batch.
struct BatchEnd {
  /// After the last whole block, which is where mine goes on.
  Holding holding;
  /// The latest point known to lie between transactions, with every load before it complete.
  trail::Progress settled;

  bool operator==(const BatchEnd&) const = default;
};

class BatchWriter {
 public:
  void add(std::string_view parcel);
  /// Of the parcels, before they are packed.
  size_t size() const { return size_; }
  /// Returns the batch, and begins another.
  std::string finish(const BatchEnd& end);

 private:
  std::optional<Packer> packer_;
  std::string packed_;
  size_t size_ = 0;
};

/// Gives `take` each parcel. Nothing if that has asked for no more.
std::optional<BatchEnd> read_batch(std::string_view batch, const Take& take);

/// Puts batches together from a stream's envelopes, in their order.
class BatchJoiner {
 public:
  /// The batch that this one completes, which lives until the next call. One that mine began again, or whose
  /// first part was not given, is passed over.
  std::optional<std::string_view> add(const Envelope& envelope);

 private:
  std::string batch_;
  uint32_t next_part_ = 0;
};

}  // namespace adit::channel

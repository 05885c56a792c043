#include "channel/broker_message.hpp"

#include "base/bytes.hpp"
#include "base/checksum.hpp"
#include "change/table_json.hpp"

namespace adit::channel {
namespace {

constexpr std::string_view envelope_magic = "ADITFCB\n";
constexpr size_t pipeline_digits = 16;
/// Only a registry makes a batch larger than a few megabytes.
constexpr size_t largest_batch = size_t{512} << 20;

/// The last two parcels of a batch, which are its BatchEnd.
constexpr char holding_parcel = 'G';
constexpr char settled_parcel = 'S';

}  // namespace

std::string encode_envelope(const Envelope& envelope) {
  std::string out(envelope_magic);
  out.reserve(envelope_size + envelope.bytes.size());
  put<uint32_t>(out, channel_version);
  out += envelope.pipeline;
  put(out, envelope.postmark.stream);
  put(out, envelope.postmark.sequence);
  put(out, envelope.landmark.place.file);
  put(out, envelope.landmark.place.offset);
  put(out, envelope.landmark.file_scn);
  put(out, envelope.part);
  put(out, envelope.parts);
  out += envelope.bytes;
  put(out, checksum(out));
  return out;
}

std::optional<Envelope> decode_envelope(std::string_view message) {
  if (!message.starts_with(envelope_magic) || message.size() < envelope_size) return std::nullopt;
  const std::string_view body = message.substr(0, message.size() - sizeof(uint64_t));
  Cursor cursor(body.substr(envelope_magic.size()));
  require_version(cursor.get<uint32_t>(), channel_version, "the trail in the broker");
  if (checksum(body) != load<uint64_t>(body.data() + body.size()))
    throw_malformed("a message of the trail in the broker is damaged");
  Envelope envelope{std::string(cursor.take(pipeline_digits)),
                    {cursor.get<int64_t>(), cursor.get<uint64_t>()},
                    {{cursor.get<uint32_t>(), cursor.get<uint64_t>()}, cursor.get<Scn>()},
                    cursor.get<uint32_t>(),
                    cursor.get<uint32_t>(),
                    std::string(cursor.rest())};
  if (envelope.part >= envelope.parts || envelope.part >= envelope.postmark.sequence)
    throw_malformed("a message of the trail in the broker is no part of a batch");
  return envelope;
}

void BatchWriter::add(std::string_view parcel) {
  if (!packer_) packer_.emplace();
  packer_->add(parcel, packed_);
  size_ += parcel.size();
}

std::string BatchWriter::finish(const BatchEnd& end) {
  add(holding_parcel + to_text(end.holding));
  add(settled_parcel + to_text(Head{end.settled}));
  packer_->flush(packed_);
  packer_.reset();  // A reader may begin with any batch.
  size_ = 0;
  return std::exchange(packed_, {});
}

std::optional<BatchEnd> read_batch(std::string_view batch, const Take& take) {
  BatchEnd end;
  bool whole = false;
  const bool wanted = Unpacker().add(batch, [&](std::string_view parcel) {
    whole = parcel.front() == settled_parcel;
    if (whole) end.settled = from_text<Head>(parcel.substr(1)).progress;
    if (parcel.front() == holding_parcel) end.holding = from_text<Holding>(parcel.substr(1));
    return whole || parcel.front() == holding_parcel || take(parcel);
  });
  if (wanted && !whole) throw_malformed("a batch of the trail in the broker ends early");
  return wanted ? std::optional(end) : std::nullopt;
}

std::optional<std::string_view> BatchJoiner::add(const Envelope& envelope) {
  if (envelope.part == 0) {
    batch_.clear();
  } else if (envelope.part != next_part_) {
    next_part_ = 0;
    return std::nullopt;
  }
  if (batch_.size() + envelope.bytes.size() > largest_batch)
    throw Error(Fault::Limit, "a batch of the trail in the broker is larger than 512 MB", "check APPLY_FROM");
  batch_ += envelope.bytes;
  next_part_ = envelope.ends_batch() ? 0 : envelope.part + 1;
  return envelope.ends_batch() ? std::optional<std::string_view>(batch_) : std::nullopt;
}

}  // namespace adit::channel

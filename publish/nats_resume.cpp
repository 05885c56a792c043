#include "publish/nats_resume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/checksum.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

/// Nothing unless its id has that prefix.
std::optional<Position> position_in_id(natsMsg* message, const std::string& prefix) {
  std::string_view id = message == nullptr ? "" : nats::header_of(message, nats_id_header);
  if (!id.starts_with(prefix)) return std::nullopt;
  id.remove_prefix(prefix.size());
  const size_t first = id.find('.');
  const size_t last = id.rfind('.');
  if (first == last) return std::nullopt;
  return Position{to_integer(id.substr(0, first)).value_or(0),
                  to_integer(id.substr(first + 1, last - first - 1)).value_or(0),
                  to_integer(id.substr(last + 1)).value_or(0)};
}

}  // namespace

std::string nats_id_prefix(const std::string& pipeline, const std::string& subject) {
  return fmt::format("{:016x}-", checksum(pipeline + subject));
}

nats::Owned<jsStreamInfo> stream_of_subject(const nats::Connection& connection, const std::string& subject) {
  if (const std::optional<std::string> name = connection.stream_for(subject)) {
    nats::Owned<jsStreamInfo> info = connection.stream_info(*name);
    if (!info) connection.check(NATS_NO_RESPONDERS, "look at the stream " + *name);
    if (!info->Config->NoAck) return info;
    throw Error(Fault::Refused, fmt::format("the stream {} does not acknowledge messages", *name),
                "turn its no_ack off, or publish to another subject");
  }
  std::string name = "ADIT_" + subject.substr(0, 100);
  std::ranges::replace_if(
      name, [](char c) { return std::isalnum(static_cast<uint8_t>(c)) == 0 && c != '-'; }, '_');
  if (connection.stream_info(name)) name += fmt::format("_{:08x}", checksum(subject) >> 32);
  nats::Owned<jsStreamInfo> info = connection.add_stream(name, subject);
  log::info(fmt::format("made the stream {} for {} on {}", name, subject, connection.url().broker()));
  return info;
}

bool resume_queue(const nats::Connection& connection, const jsStreamInfo& stream,
                  const std::string& id_prefix, Queue& queue) {
  const std::string name = stream.Config->Name;
  const bool shrunk = stream.State.LastSeq < queue.stored_as;
  const nats::Message last = connection.last_message(name, queue.name);
  uint64_t sequence = last ? natsMsg_GetSequence(last.get()) : 0;
  std::optional<Position> found = position_in_id(last.get(), id_prefix);
  const bool alone = !last || found;
  const uint64_t floor =
      std::max({shrunk ? 0 : std::max(queue.searched_to, queue.stored_as),
                std::max<uint64_t>(stream.State.FirstSeq, 1) - 1, queue.is_new ? sequence : 0});
  while (!found && sequence > floor + 1)
    found = position_in_id(connection.message_at(name, --sequence).get(), id_prefix);

  if (shrunk) {
    log::warn(
        fmt::format("the stream {} has lost messages of {}, or was replaced; {}", name, queue.name,
                    found ? "they are published again" : "RELOAD TABLE brings it the rows from before"));
    queue.stored_as = 0;
  }
  if (found && (shrunk || *found > queue.position)) {
    queue.position = *found;
    queue.stored_as = sequence;
  }
  queue.searched_to = stream.State.LastSeq;
  return alone;
}

}  // namespace adit

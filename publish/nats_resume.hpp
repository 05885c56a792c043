#pragma once

#include "base/nats.hpp"
#include "publish/batch.hpp"

/// Finds where a subject's messages end. The stream itself is asked, so no message is stored twice however
/// long ago the last one was.
namespace adit {

constexpr const char* nats_id_header = "Nats-Msg-Id";

/// What the ids of one pipeline's messages to one subject begin with. The position follows.
std::string nats_id_prefix(const std::string& pipeline, const std::string& subject);

/// The stream that stores the subject. It is made if there is none.
nats::Owned<jsStreamInfo> stream_of_subject(const nats::Connection& connection, const std::string& subject);

/// Moves the queue's position to its last message in the stream: forwards after a kill, and back if the
/// stream has lost its end. False if somebody else was the last to write to the subject.
bool resume_queue(const nats::Connection& connection, const jsStreamInfo& stream,
                  const std::string& id_prefix, Queue& queue);

}  // namespace adit

#pragma once

#include <nats/nats.h>

#include <memory>
#include <optional>
#include <string>

#include "base/broker_url.hpp"
#include "base/error.hpp"
#include "base/wait.hpp"

/// What every user of NATS JetStream shares.
namespace adit::nats {

struct Release {
  void operator()(natsOptions* options) const { natsOptions_Destroy(options); }
  void operator()(natsConnection* connection) const { natsConnection_Destroy(connection); }
  void operator()(natsSubscription* subscription) const { natsSubscription_Destroy(subscription); }
  void operator()(natsMsg* message) const { natsMsg_Destroy(message); }
  void operator()(jsCtx* context) const { jsCtx_Destroy(context); }
  void operator()(jsStreamInfo* info) const { jsStreamInfo_Destroy(info); }
  void operator()(jsStreamNamesList* names) const { jsStreamNamesList_Destroy(names); }
  void operator()(jsPubAck* acknowledgement) const { jsPubAck_Destroy(acknowledgement); }
};
/// None may outlive its connection.
template <typename T>
using Owned = std::unique_ptr<T, Release>;
using Message = Owned<natsMsg>;

/// How long a server may take to answer before it counts as unreachable.
constexpr Milliseconds answer_time{5000};

/// A connection to one of the URL's servers. It never reconnects, since the library would then send what it
/// had buffered, after a hole: make a new one, and ask the stream where it ends.
///
/// The library starts threads of its own. A process that will fork calls `release_library` first.
class Connection {
 public:
  /// The files that the URL's options name count from `folder`.
  Connection(BrokerUrl url, const Path& folder);

  natsConnection* handle() const { return connection_.get(); }
  jsCtx* jetstream() const { return jetstream_.get(); }
  const BrokerUrl& url() const { return url_; }
  /// Of headers and data together.
  size_t max_payload() const { return natsConnection_GetMaxPayload(handle()); }

  /// Throws unless the status is NATS_OK: Unreachable if the connection is lost or nobody answers, Refused
  /// otherwise. `action` follows "cannot".
  void check(natsStatus status, std::string_view action, jsErrCode code = {}) const;

  /// The name of the stream that stores a subject, if there is one.
  std::optional<std::string> stream_for(const std::string& subject) const;
  /// Null if there is no such stream.
  Owned<jsStreamInfo> stream_info(const std::string& stream) const;
  /// Makes a stream in files, without limits, with as many replicas as the URL's option asks for, or else
  /// `replicas`.
  Owned<jsStreamInfo> add_stream(const std::string& stream, const std::string& subject,
                                 int replicas = 1) const;

  /// Null if the stream has no such message.
  Message message_at(const std::string& stream, uint64_t sequence) const;
  Message last_message(const std::string& stream, const std::string& subject) const;

 private:
  std::shared_ptr<void> library_;
  BrokerUrl url_;
  Owned<natsConnection> connection_;
  Owned<jsCtx> jetstream_;
};

/// Ends the library's threads, unless a connection is open. The next connection starts them again.
void release_library();

/// The views live as long as the message. A header that it lacks is empty.
std::string_view header_of(natsMsg* message, const char* name);
inline std::string_view data_of(const natsMsg* message) {
  return {natsMsg_GetData(message), static_cast<size_t>(natsMsg_GetDataLength(message))};
}

}  // namespace adit::nats

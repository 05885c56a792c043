#include "base/nats.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <mutex>

#include "base/text.hpp"

namespace adit::nats {
namespace {

std::mutex library_mutex;
/// Each connection has a copy. Null while the library is closed.
std::shared_ptr<void> library_users;

std::shared_ptr<void> use_library() {
  const std::lock_guard lock(library_mutex);
  if (!library_users) {
    nats_Open(-1);
    library_users = std::make_shared<char>();
  }
  return library_users;
}

/// The library's last words on this thread, without the place in its source that they begin with.
std::string reason_for(natsStatus status) {
  natsStatus last = NATS_OK;
  const char* text = nats_GetLastError(&last);
  std::string_view reason = last == status && text != nullptr ? text : natsStatus_GetText(status);
  if (const size_t end = reason.find("): "); reason.starts_with('(') && end != std::string_view::npos)
    reason.remove_prefix(end + 3);
  return std::string(trim(reason));
}

bool is_outage(natsStatus status, jsErrCode code) {
  for (const natsStatus lost :
       {NATS_IO_ERROR, NATS_SYS_ERROR, NATS_NO_SERVER, NATS_CONNECTION_CLOSED, NATS_CONNECTION_DISCONNECTED,
        NATS_STALE_CONNECTION, NATS_TIMEOUT, NATS_NO_RESPONDERS, NATS_INVALID_SUBSCRIPTION}) {
    if (status == lost) return true;
  }
  return code == JSClusterNotAvailErr || code == JSClusterNoPeersErr || code == JSClusterNotLeaderErr ||
         code == JSStreamOfflineErr;
}

std::string option_of(const BrokerUrl& url, const std::string& name) {
  return url.options.contains(name) ? url.resolved(url.options.at(name)) : "";
}

void set_identity(const Connection& connection, natsOptions* options, const Path& folder) {
  const BrokerUrl& url = connection.url();
  const auto file = [&](const std::string& name) -> std::string {
    const Path path = folder / option_of(url, name);
    if (!File::open_if_present(path)) {
      throw Error(Fault::File,
                  fmt::format("there is no file {}, which the option {} names", path.string(), name),
                  "check the path");
    }
    return path;
  };
  const std::string user = url.resolved(url.user);
  if (!url.password.empty()) {
    natsOptions_SetUserInfo(options, user.c_str(), url.resolved(url.password).c_str());
  } else if (!user.empty()) {
    natsOptions_SetToken(options, user.c_str());
  }
  if (url.options.contains("creds")) {
    connection.check(natsOptions_SetUserCredentialsFromFiles(options, file("creds").c_str(), nullptr),
                     "use the credentials");
  }
  const std::string tls = lower(option_of(url, "tls"));
  if (!tls.empty() && tls != "true" && tls != "false")
    throw Error(Fault::BadUrl, "the option tls is neither true nor false", "write tls=true");
  if (tls != "true" && !url.options.contains("ca") && !url.options.contains("cert")) return;
  connection.check(natsOptions_SetSecure(options, true), "use TLS");
  // The library trusts nobody by default, not even the system's authorities.
  const std::string authorities =
      url.options.contains("ca") ? file("ca") : "/etc/ssl/certs/ca-certificates.crt";
  connection.check(natsOptions_LoadCATrustedCertificates(options, authorities.c_str()), "use " + authorities);
  if (!url.options.contains("cert")) return;
  const std::string key = file(url.options.contains("key") ? "key" : "cert");
  connection.check(natsOptions_LoadCertificatesChain(options, file("cert").c_str(), key.c_str()),
                   "use the certificate");
}

}  // namespace

Connection::Connection(BrokerUrl url, const Path& folder) : library_(use_library()), url_(std::move(url)) {
  natsOptions* made = nullptr;
  check(natsOptions_Create(&made), "connect");
  const Owned<natsOptions> options(made);
  const std::string hosts = url_.resolved_hosts() + ",";
  std::vector<std::string> servers;
  for (size_t at = 0; at < hosts.size(); at = hosts.find(',', at) + 1)
    servers.push_back("nats://" + hosts.substr(at, hosts.find(',', at) - at));
  std::vector<const char*> pointers;
  pointers.reserve(servers.size());
  for (const std::string& server : servers) pointers.push_back(server.c_str());
  check(natsOptions_SetServers(made, pointers.data(), static_cast<int>(pointers.size())), "connect");
  natsOptions_SetName(made, "adit");
  natsOptions_SetAllowReconnect(made, false);
  natsOptions_SetTimeout(made, answer_time.count());
  natsOptions_SetWriteDeadline(made, answer_time.count());
  // Without a handler, the library prints on standard error. `check` asks for the error instead.
  natsOptions_SetErrorHandler(
      made, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  set_identity(*this, made, folder);

  natsConnection* connection = nullptr;
  const natsStatus status = natsConnection_Connect(&connection, made);
  connection_.reset(connection);
  check(status, "connect");
  jsOptions settings;
  jsOptions_Init(&settings);
  settings.Wait = answer_time.count();
  jsCtx* context = nullptr;
  check(natsConnection_JetStream(&context, connection, &settings), "use JetStream");
  jetstream_.reset(context);
}

void Connection::check(natsStatus status, std::string_view action, jsErrCode code) const {
  if (status == NATS_OK) return;
  std::string reason = reason_for(status);
  const char* last = nullptr;
  // A server that denies a subject says so apart from the request, which then only times out.
  const bool denied = connection_ && natsConnection_GetLastError(handle(), &last) == NATS_NOT_PERMITTED;
  if (denied) reason = last;
  const std::string cause = fmt::format("{}: cannot {}: {}", url_.broker(), action, url_.scrubbed(reason));
  if (!denied && is_outage(status, code))
    throw Error(Fault::Unreachable, cause,
                "check the address, and that nats-server runs there with JetStream (-js)");
  throw Error(Fault::Refused, cause,
              "check the URL's credentials and options, and the server's rights and limits");
}

std::optional<std::string> Connection::stream_for(const std::string& subject) const {
  jsOptions options;
  jsOptions_Init(&options);
  options.Stream.Info.SubjectsFilter = subject.c_str();
  jsStreamNamesList* names = nullptr;
  jsErrCode code{};
  const natsStatus status = js_StreamNames(&names, jetstream(), &options, &code);
  const Owned<jsStreamNamesList> owned(names);
  if (status == NATS_NOT_FOUND) return std::nullopt;
  check(status, "find the stream for " + subject, code);
  return names->Count == 0 ? std::nullopt : std::optional<std::string>(names->List[0]);
}

Owned<jsStreamInfo> Connection::stream_info(const std::string& stream) const {
  jsStreamInfo* info = nullptr;
  jsErrCode code{};
  const natsStatus status = js_GetStreamInfo(&info, jetstream(), stream.c_str(), nullptr, &code);
  if (status != NATS_NOT_FOUND) check(status, "look at the stream " + stream, code);
  return Owned<jsStreamInfo>(info);
}

Owned<jsStreamInfo> Connection::add_stream(const std::string& stream, const std::string& subject,
                                           int replicas) const {
  const char* subjects[] = {subject.c_str()};
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = stream.c_str();
  config.Subjects = subjects;
  config.SubjectsLen = 1;
  config.Replicas =
      url_.options.contains("replicas") ? to_integer(option_of(url_, "replicas")).value_or(0) : replicas;
  if (config.Replicas < 1 || config.Replicas > 5)
    throw Error(Fault::BadUrl, "the option replicas is not a number from 1 to 5", "write replicas=3");
  jsStreamInfo* info = nullptr;
  jsErrCode code{};
  const natsStatus status = js_AddStream(&info, jetstream(), &config, nullptr, &code);
  check(status, "make the stream " + stream, code);
  return Owned<jsStreamInfo>(info);
}

Message Connection::message_at(const std::string& stream, uint64_t sequence) const {
  natsMsg* message = nullptr;
  jsErrCode code{};
  const natsStatus status = js_GetMsg(&message, jetstream(), stream.c_str(), sequence, nullptr, &code);
  if (code != JSNoMessageFoundErr) check(status, "read the stream " + stream, code);
  return Message(message);
}

Message Connection::last_message(const std::string& stream, const std::string& subject) const {
  natsMsg* message = nullptr;
  jsErrCode code{};
  const natsStatus status =
      js_GetLastMsg(&message, jetstream(), stream.c_str(), subject.c_str(), nullptr, &code);
  if (code != JSNoMessageFoundErr) check(status, "read the stream " + stream, code);
  return Message(message);
}

void release_library() {
  const std::lock_guard lock(library_mutex);
  if (library_users.use_count() != 1) return;
  library_users.reset();
  nats_CloseAndWait(answer_time.count());
  // If libnats 3.4 is closed at exit and has used TLS, it frees a list that OpenSSL frees too.
  [[maybe_unused]] static const int registered = std::atexit([] { nats_Open(-1); });
}

std::string_view header_of(natsMsg* message, const char* name) {
  const char* value = nullptr;
  return natsMsgHeader_Get(message, name, &value) == NATS_OK ? value : "";
}

}  // namespace adit::nats

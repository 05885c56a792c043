#include "console/web/listener.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "console/report.hpp"
#include "console/web/access.hpp"
#include "console/web/certificate.hpp"
#include "console/web/route.hpp"

namespace adit::web {
namespace {

/// A connection keeps its thread, so streams get only some of them.
constexpr size_t listener_threads = 64;
constexpr int most_streams = 24;
constexpr size_t largest_body = size_t{1} << 20;
constexpr size_t requests_per_connection = 100'000;

std::unique_ptr<httplib::Server> make_server(const Settings& settings) {
  if (!uses_tls(settings)) return std::make_unique<httplib::Server>();
  certificate_expiry(settings, true);
  auto server = std::make_unique<httplib::SSLServer>(settings.folder("NETWORK_CERTIFICATE").c_str(),
                                                     settings.folder("NETWORK_KEY").c_str());
  if (!server->is_valid()) throw tls_error("cannot use NETWORK_CERTIFICATE");
  SSL_CTX_set_min_proto_version(server->ssl_context(), TLS1_2_VERSION);
  return server;
}

void send_error(httplib::Response& response, int status, const Error& error) {
  response.status = status;
  response.set_content(json_line({{"error", error_json(error)}}) + "\n", "application/json");
}

/// The library has no way to end a connection that is idle, or whose client does not read, and would wait
/// for it to time out.
void cut_connections(int port) {
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const auto descriptor = static_cast<int>(to_integer(name).value_or(-1));
    sockaddr_in6 own{};  // The port lies at the same place in an IPv4 address.
    socklen_t size = sizeof own;
    if (::getsockname(descriptor, reinterpret_cast<sockaddr*>(&own), &size) == 0 &&
        (own.sin6_family == AF_INET || own.sin6_family == AF_INET6) && ntohs(own.sin6_port) == port) {
      ::shutdown(descriptor, SHUT_RDWR);
    }
  }
}

}  // namespace

class Listener::Server {
 public:
  Server(const Settings& settings, const Overrides& memory)
      : address_(listener_address(settings)),
        site_(settings, memory, access_token(settings)),
        routes_(all_routes(site_)),
        http_(make_server(settings)) {
    configure(settings.duration("NETWORK_TIMEOUT"));
    errno = 0;
    if (!http_->bind_to_port(address_.host, address_.port)) {
      throw Error(Fault::BadSetting,
                  fmt::format("cannot listen on {}: {}", address_.text(),
                              errno != 0 ? std::strerror(errno) : "no such host"),
                  "set MINE_LISTEN_INTERFACE to a free port on an address of this machine");
    }
    ::listen(socket_, SOMAXCONN);  // The library's queue of five would drop a browser's burst.
    thread_ = std::thread([this] {
      if (!http_->listen_after_bind()) log::warn("the listener has failed; start mine again");
      ended_ = true;
    });
    // Before it runs, it would not hear `stop`.
    while (!http_->is_running() && !ended_) std::this_thread::sleep_for(Milliseconds(1));
    log::info("listening at " + listener_url(settings));
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() {
    closing_ = true;
    http_->stop();
    cut_connections(address_.port);
    thread_.join();
  }

  Site& site() { return site_; }

 private:
  void configure(Milliseconds timeout) {
    http_->new_task_queue = [] { return new httplib::ThreadPool(listener_threads); };
    // The library's default is SO_REUSEPORT, with which two mines would share a port unawares.
    http_->set_socket_options([this](int socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      socket_ = socket;
    });
    http_->set_tcp_nodelay(true);
    http_->set_write_timeout(timeout);
    http_->set_keep_alive_max_count(requests_per_connection);
    http_->set_payload_max_length(largest_body);
    http_->set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      return admits(request, response) ? httplib::Server::HandlerResponse::Unhandled
                                       : httplib::Server::HandlerResponse::Handled;
    });
    const auto handler = [this](const httplib::Request& request, httplib::Response& response) {
      try {
        reply(find(request)->answer(translated(request)), response);
      } catch (const std::exception& failure) {
        const Error error = Error::from(failure);
        send_error(response, error.passing() ? 503 : error.fault() < Fault::Unreachable ? 400 : 500, error);
      }
    };
    http_->Get(".*", handler);
    http_->Post(".*", handler);
  }

  const Route* find(const httplib::Request& request) const {
    const std::string method = request.method == "HEAD" ? "GET" : request.method;
    const auto found = std::ranges::find_if(
        routes_, [&](const Route& route) { return route.method == method && route.path == request.path; });
    return found == routes_.end() ? nullptr : &*found;
  }

  bool has_token(const httplib::Request& request) const {
    const std::string value = request.get_header_value("Authorization");
    return lower(value).starts_with("bearer ") && site_.is_token(trim(std::string_view(value).substr(7)));
  }

  /// Decides before the body is read.
  bool admits(const httplib::Request& request, httplib::Response& response) const {
    // The library would cut answers into ranges, and compress them with Brotli at its slowest.
    auto& own = const_cast<httplib::Request&>(request);
    own.ranges.clear();
    own.headers.erase("Accept-Encoding");
    const Route* route = find(request);
    if ((route == nullptr || !route->open) && !has_token(request)) {
      response.set_header("WWW-Authenticate", "Bearer");
      send_error(response, 401,
                 {Fault::BadSetting, "the token is missing or wrong", "use the NETWORK_TOKEN that mine has"});
    } else if (route == nullptr) {
      send_error(response, 404, {Fault::BadUrl, "mine serves nothing at that path", "check the URL"});
    } else if (request.method == "POST" &&
               (!request.has_header("Content-Length") || request.has_header("Transfer-Encoding") ||
                request.has_header("Content-Encoding"))) {
      // The library holds only such a body to its limit.
      send_error(response, 411, {Fault::Limit, "a body must be plain", "send it with a Content-Length"});
    } else {
      return true;
    }
    response.set_header("Connection", "close");
    return false;
  }

  Request translated(const httplib::Request& request) const {
    Request own{request.method,
                request.path,
                {request.params.begin(), request.params.end()},
                {},
                request.body,
                request.remote_addr,
                has_token(request)};
    for (const auto& [name, value] : request.headers) own.headers.emplace(lower(name), value);
    return own;
  }

  void reply(Response own, httplib::Response& response) {
    if (own.stream && ++streams_ > most_streams) {
      --streams_;
      throw Error(Fault::Busy, fmt::format("mine serves {} streams already", most_streams),
                  "try again later");
    }
    response.status = own.status;
    for (const auto& [name, value] : own.headers) response.set_header(name, value);
    if (!own.stream) {
      if (!own.content_type.empty()) response.set_content(own.body, own.content_type);
      return;
    }
    const auto provide = [this, stream = std::move(own.stream)](size_t, httplib::DataSink& sink) {
      try {
        stream([&](std::string_view bytes) {
          return !closing_ && (bytes.empty() ? sink.is_writable() : sink.write(bytes.data(), bytes.size()));
        });
      } catch (const std::exception& failure) {
        log::warn(fmt::format("a stream has failed: {}", failure.what()));
        return false;
      }
      sink.done();
      return true;
    };
    response.set_chunked_content_provider(own.content_type, provide, [this](bool) { --streams_; });
  }

  const Address address_;
  Site site_;
  const std::vector<Route> routes_;
  std::atomic<int> streams_ = 0;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> ended_ = false;
  int socket_ = -1;
  std::unique_ptr<httplib::Server> http_;
  std::thread thread_;
};

Listener::Listener(Overrides memory) : memory_(std::move(memory)) {}
Listener::~Listener() = default;

void Listener::follow(const Settings& settings) {
  if (!settings.has("MINE_LISTEN_INTERFACE")) return server_.reset();
  std::string fingerprint = fmt::format("{} {} {}", listener_address(settings).text(), access_token(settings),
                                        settings.duration("NETWORK_TIMEOUT").count());
  if (uses_tls(settings))
    fingerprint +=
        file_stamp(settings.folder("NETWORK_CERTIFICATE")) + file_stamp(settings.folder("NETWORK_KEY"));
  if (server_ && fingerprint == fingerprint_) return server_->site().set_settings(settings);
  server_.reset();
  server_ = std::make_unique<Server>(settings, memory_);
  fingerprint_ = std::move(fingerprint);
}

}  // namespace adit::web

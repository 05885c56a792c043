#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

/// What mine serves at MINE_LISTEN_INTERFACE.
namespace adit::web {

struct Request {
  std::string method;
  std::string path;
  /// Decoded. Of several with one name, the first.
  std::map<std::string, std::string> params;
  /// Likewise, by their names in lower case.
  std::map<std::string, std::string> headers;
  /// At most 1 MB.
  std::string body;
  /// The client's IP address.
  std::string peer;
  /// It has `Authorization: Bearer` with the token.
  bool has_token = false;

  /// Each is empty if there is none.
  std::string param(const std::string& name) const { return params.contains(name) ? params.at(name) : ""; }
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

/// Sends bytes at once. False once the client is gone or the listener closes; without bytes, it only asks
/// that.
using Send = std::function<bool(std::string_view)>;

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  std::multimap<std::string, std::string> headers;
  /// In place of a body, for as long as it runs. It must call `Send` several times a second, since mine
  /// cannot end before it has returned.
  std::function<void(const Send&)> stream;
};

struct Route {
  /// GET, which serves HEAD too, or POST.
  std::string method;
  /// Matched as a whole.
  std::string path;
  /// Runs in any of the listener's threads. An Error that it throws is sent as `{"error": …}`.
  std::function<Response(const Request&)> answer;
  /// It is asked without the token too, and decides itself whom it admits.
  bool open = false;
};

/// What routes know of the mine that they are in. It outlives them, and any thread may ask it.
class Site {
 public:
  Site(Settings settings, Overrides memory, std::string token)
      : settings_(std::move(settings)), memory_(std::move(memory)), token_(std::move(token)) {}

  /// Those that mine last began its work with.
  Settings settings() const;
  void set_settings(const Settings& settings);
  /// What MEMORY_SET laid over the DDC file when mine was started, as far as that still holds.
  Overrides memory() const;
  /// The time that it takes does not tell how much of the token was right.
  bool is_token(std::string_view text) const;

 private:
  mutable std::mutex mutex_;
  Settings settings_;
  const Overrides memory_;
  const std::string token_;
};

/// The one list of routes.
std::vector<Route> all_routes(const Site& site);

/// The web page, `/status`, `/metrics` and `/healthz`.
std::vector<Route> page_routes(const Site& site);

}  // namespace adit::web

#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "console/web/route.hpp"

/// How a browser gets in without holding the token.
///
/// A pass is a time of expiry, signed with the token for one purpose, so mine stores none and a new token
/// ends them all. A link has a ticket, which buys a cookie and a key. A browser sends a cookie to every port
/// of a host, and on behalf of other sites, so the cookie only opens what is harmless to read. Row values and
/// commands need the key, which only the page's own origin can read, and which travels in a header.
namespace adit::web {

enum class Pass { Ticket, Cookie, Key };

using WallTime = std::chrono::system_clock::time_point;

std::string make_pass(const std::string& token, Pass purpose, WallTime now);
bool is_valid_pass(const std::string& token, Pass purpose, std::string_view pass, WallTime now);

/// It works for ten minutes.
std::string sign_in_link(const Settings& settings);

/// Who may ask for a route, besides whoever has the token.
enum class Audience { Anyone, Cookie, Key };

/// Admits requests to the page's routes.
class Gate {
 public:
  explicit Gate(const Site& site);

  /// The route with its admission, and with the headers that keep other sites from using the answer.
  Route guard(Audience audience, Route route) const;
  /// Those that sign in and out.
  std::vector<Route> routes() const;

 private:
  bool admits(Audience audience, const Request& request) const;
  Response sign_in(bool allowed, const std::string& refusal) const;
  std::string cookie(const std::string& value, std::chrono::seconds life) const;

  std::string token_;
  std::string cookie_name_;
  bool secure_;
  const Site* site_;
};

}  // namespace adit::web

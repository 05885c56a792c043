#include "base/mysql_url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/database_url.hpp"
#include "base/error.hpp"
#include "base/network.hpp"
#include "base/text.hpp"

namespace adit::mysql {
namespace {

/// In the order of Login::Tls.
const std::vector<std::string> tls_modes = {"disabled", "preferred", "required", "verify_identity"};

/// The reason quotes no part of the URL: where that is malformed, any part may be of the password.
[[noreturn]] void refuse_login(const std::string& reason) {
  throw Error(Fault::BadUrl, reason,
              "write mysql://user:password@host:port/database, with %XX for any of @ / ? % in a password");
}

std::string decoded_part(std::string_view part) {
  std::string text;
  for (size_t at = 0; at < part.size(); ++at) {
    auto byte = static_cast<uint8_t>(part[at]);
    if (byte == '%') {
      const char* digits = part.data() + at + 1;
      at += 2;
      if (at >= part.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
        refuse_login("a % is not followed by two hexadecimal digits");
    }
    if (byte == 0) refuse_login("it holds a NUL");
    text += static_cast<char>(byte);
  }
  return text;
}

/// Removes what follows the first `mark`, and the mark, and returns the former.
std::string_view split_off(std::string_view& text, char mark) {
  const size_t at = std::min(text.find(mark), text.size());
  const std::string_view after = text.substr(std::min(at + 1, text.size()));
  text = text.substr(0, at);
  return after;
}

void take_server(Login& login, std::string_view server) {
  if (server.empty() && !login.socket.empty()) return;
  try {
    const Address address = Address::parse(server, "", login.port);
    login.host = address.host;
    login.port = address.port;
  } catch (const Error&) {
    refuse_login("its host or port is malformed");
  }
  if (login.host.empty()) refuse_login("it has neither a host nor the option socket");
}

/// Returns the value of ssl-mode, if there is one.
std::string take_login_options(Login& login, std::string_view query, const Path& folder) {
  const std::map<std::string, std::string*> paths = {{"socket", &login.socket},
                                                     {"ssl-ca", &login.ca},
                                                     {"ssl-cert", &login.certificate},
                                                     {"ssl-key", &login.key}};
  std::string mode;
  while (!query.empty()) {
    std::string_view option = query;
    query = split_off(option, '&');
    if (option.empty()) continue;
    const std::string value = decoded_part(split_off(option, '='));
    const std::string name = replace_all(lower(option), "_", "-");
    if (value.empty()) refuse_login("an option is not written name=value");
    if (const auto path = paths.find(name); path != paths.end()) {
      *path->second = (folder / value).lexically_normal();
    } else if (name == "password") {
      login.password = value;
    } else if (name == "ssl-mode") {
      mode = replace_all(lower(value), "-", "_");
    } else if (name == "connect-timeout") {
      const int64_t seconds = to_integer(value).value_or(0);
      if (seconds < 1 || seconds > 3600) refuse_login("connect-timeout is not from 1 to 3600 seconds");
      login.connect_timeout = static_cast<int>(seconds);
    } else {
      refuse_login(
          "its options can be password, socket, ssl-mode, ssl-ca, ssl-cert, ssl-key and connect-timeout");
    }
  }
  return mode;
}

Login::Tls tls_of(const Login& login, const std::string& mode) {
  using Tls = Login::Tls;
  if (login.certificate.empty() != login.key.empty()) refuse_login("ssl-cert and ssl-key go together");
  if (mode.empty()) {
    if (!login.ca.empty()) return Tls::VerifyIdentity;
    if (!login.key.empty()) return Tls::Required;
    const bool local = !login.socket.empty() || Address{login.host}.is_loopback();
    return local ? Tls::Disabled : Tls::Preferred;
  }
  const auto found = std::ranges::find(tls_modes, mode);
  if (found == tls_modes.end()) refuse_login("ssl-mode is none of " + join(tls_modes, ", "));
  const auto tls = static_cast<Tls>(found - tls_modes.begin());
  if (!login.ca.empty() && tls != Tls::VerifyIdentity) refuse_login("ssl-ca needs ssl-mode=verify_identity");
  if (!login.key.empty() && tls == Tls::Disabled) refuse_login("ssl-cert is of no use without TLS");
  return tls;
}

Login read_login(std::string_view rest, const Path& folder) {
  Login login;
  // So a password whose / or ? was left as it is cannot pass for a host or a database.
  if (rest.find('@', rest.find_first_of("/?")) != std::string_view::npos)
    refuse_login("an @ follows a / or a ?");
  const std::string mode = take_login_options(login, split_off(rest, '?'), folder);
  const std::string_view database = split_off(rest, '/');
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    std::string_view user = rest.substr(0, at);
    const std::string password = decoded_part(split_off(user, ':'));
    if (login.password.empty()) login.password = password;
    login.user = decoded_part(user);
    rest.remove_prefix(at + 1);
  }
  take_server(login, rest);
  if (database.empty() || database.find('/') != std::string_view::npos)
    refuse_login("it does not end in the name of one database");
  login.database = decoded_part(database);
  login.tls = tls_of(login, mode);
  return login;
}

}  // namespace

Login Login::parse(const std::string& url, const Path& folder) {
  try {
    return read_login(std::string_view(url).substr(url.find("://") + 3), folder);
  } catch (const Error& error) {
    throw error.within(mask_secrets(url) + " is not a valid URL");
  }
}

std::string Login::url() const {
  const auto part = [](const std::string& text) { return replace_all(percent_encoded(text), "/", "%2F"); };
  std::string text = fmt::format("mysql://{}:{}@{}/{}?ssl-mode={}&connect-timeout={}", part(user),
                                 part(password), host.empty() ? "" : Address{host, port}.text(),
                                 part(database), tls_modes[static_cast<size_t>(tls)], connect_timeout);
  for (const auto& [name, path] : {std::pair("socket", &socket), std::pair("ssl-ca", &ca),
                                   std::pair("ssl-cert", &certificate), std::pair("ssl-key", &key)}) {
    if (!path->empty()) text += fmt::format("&{}={}", name, part(*path));
  }
  return text;
}

}  // namespace adit::mysql

#pragma once

#include <string>

#include "base/file.hpp"

namespace adit::mysql {

/// What `mysql://[user[:password]@]host[:port]/database[?option=value&…]` says, with each %XX decoded.
struct Login {
  enum class Tls { Disabled, Preferred, Required, VerifyIdentity };

  std::string user;
  /// If empty, the client library takes MYSQL_PWD.
  std::string password;
  /// An IPv6 address is without its brackets. With a socket, neither host nor port is used.
  std::string host;
  int port = 3306;
  std::string socket;
  std::string database;
  Tls tls = Tls::Preferred;
  std::string ca;
  std::string certificate;
  std::string key;
  /// In seconds.
  int connect_timeout = 10;

  bool operator==(const Login&) const = default;

  /// Checks the form only. Relative paths count from `folder`. No error repeats the password.
  static Login parse(const std::string& url, const Path& folder = {});

  /// A URL that gives this login from any folder. It holds the password.
  std::string url() const;
};

}  // namespace adit::mysql

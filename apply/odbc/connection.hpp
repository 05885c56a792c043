#pragma once

#include <sql.h>

#include <bit>
#include <memory>

#include "apply/odbc/profile.hpp"
#include "apply/odbc/text.hpp"
#include "base/database_url.hpp"

namespace soci {
class session;
}

namespace adit::odbc {

/// ODBC takes a number in the place of a pointer.
inline SQLPOINTER as_attribute(SQLULEN number) {
  return std::bit_cast<SQLPOINTER>(number);
}

/// SOCI makes the connection. Statements use its native handle, since SOCI cuts long results short, and has
/// no wide characters.
class Connection {
 public:
  /// Throws unless the engine is the dialect's.
  explicit Connection(const DatabaseUrl& url);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const DatabaseUrl& url() const { return url_; }
  const Dialect& dialect() const { return dialect_; }
  const Profile& profile() const { return profile_; }
  SQLHDBC handle() const;
  /// One of SQLGetInfo's texts.
  std::string info(SQLUSMALLINT which) const;

  /// Whether text passes as UTF-16, or else as UTF-8.
  bool is_wide() const { return is_wide_; }
  void set_wide(bool wide) { is_wide_ = wide; }

  /// For engines that have no statement to begin a transaction.
  void begin();
  void end(bool commits);

  /// Throws for a failure, and for a warning that a value was cut short or left out.
  void check(SQLRETURN code, SQLSMALLINT handle_type, SQLHANDLE handle) const;

 private:
  void connect();
  void require_product() const;
  Error error_for(const std::string& state, int number, const std::string& message) const;

  DatabaseUrl url_;
  const Dialect& dialect_;
  const Profile& profile_;
  Attributes attributes_;
  std::unique_ptr<soci::session> session_;
  bool is_wide_ = false;
};

}  // namespace adit::odbc

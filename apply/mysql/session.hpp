#pragma once

#include <memory>

#include "base/mysql.hpp"

namespace soci {
class session;
}

namespace adit::mysql {

/// A SOCI session without a connection. SOCI's own way to connect can neither check a certificate nor give up
/// on a silent host, so it is lent one of Adit's.
std::unique_ptr<soci::session> unconnected_session();

/// While it lasts, the session's statements go through the connection.
class Loan {
 public:
  Loan(soci::session& session, Connection& connection);
  ~Loan() { slot_ = own_; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

 private:
  MYSQL*& slot_;
  MYSQL* own_;
};

}  // namespace adit::mysql

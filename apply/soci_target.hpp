#pragma once

#include "apply/target.hpp"
#include "base/error.hpp"

namespace soci {
class session;
class soci_error;
}  // namespace soci

namespace adit {

/// The statements that every target runs through SOCI. Bulk rows go through each one's native handle.
class SociTarget : public Target {
 public:
  ~SociTarget() override;

  const Dialect& dialect() const override { return dialect_; }
  int64_t execute(const std::string& sql, const std::vector<std::string>& values = {}) override;
  Rows query(const std::string& sql, size_t width, const std::vector<std::string>& values = {}) override;

 protected:
  SociTarget(DatabaseUrl url, std::unique_ptr<soci::session> session);

  virtual Error translate(const soci::soci_error& error) = 0;

  const DatabaseUrl& url() const { return url_; }
  soci::session& session() { return *session_; }

 private:
  DatabaseUrl url_;
  const Dialect& dialect_;
  std::unique_ptr<soci::session> session_;
};

}  // namespace adit

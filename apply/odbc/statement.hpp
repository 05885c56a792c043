#pragma once

#include "apply/odbc/connection.hpp"
#include "apply/odbc/parameters.hpp"

namespace adit::odbc {

/// A statement handle. It must not outlive its connection.
class Statement {
 public:
  explicit Statement(const Connection& connection);

  /// Without parameters.
  void execute(const std::string& sql);
  /// Once for each of the rows from `first` up to `end`. Throws unless the driver has taken every one whole.
  void execute(const std::string& sql, const HeldRows& rows, std::span<const Parameter> parameters,
               size_t first, size_t end);
  /// Passes all results, which may still bring an error. Returns how many rows the first one changed.
  int64_t finish();

  /// Moves on to the first result that has columns. Returns how many; 0 if there is none.
  size_t open_result();
  std::string column_name(size_t column) const;
  bool is_boolean(size_t column) const;
  bool fetch();
  /// Reads a value of the row, of any length, into `text`. False for NULL. Columns are read in their order.
  bool read(size_t column, std::string& text);

  /// From another thread than the one that runs it.
  void cancel() const;

 private:
  struct Free {
    void operator()(SQLHSTMT handle) const { SQLFreeHandle(SQL_HANDLE_STMT, handle); }
  };

  void check(SQLRETURN code) const { connection_.check(code, SQL_HANDLE_STMT, handle_.get()); }
  SQLRETURN send(const std::string& sql, bool only_prepares);
  void require_all_rows() const;

  const Connection& connection_;
  std::string prepared_;
  // The driver holds pointers to these, so they outlive the handle.
  std::vector<ParameterArray> arrays_;
  std::vector<SQLUSMALLINT> states_;
  SQLULEN processed_ = 0;
  std::unique_ptr<void, Free> handle_;
  bool has_result_ = false;
};

/// Adit's own statements, in which values stand as :1, :2 and so on. A query gives NULL as empty text, and a
/// boolean as `t` or `f`.
int64_t execute_with(const Connection& connection, const std::string& sql,
                     const std::vector<std::string>& values = {});
std::vector<std::vector<std::string>> query_with(const Connection& connection, const std::string& sql,
                                                 const std::vector<std::string>& values = {});
/// The first value of the result; empty if there is none.
std::string value_of(const Connection& connection, const std::string& sql,
                     const std::vector<std::string>& values = {});

}  // namespace adit::odbc

#pragma once

#include <future>
#include <map>

#include "base/mysql.hpp"

namespace adit::mysql {

/// Rows for one statement's marks, as flat bytes.
class Batch {
 public:
  void add_null() { bytes_ += static_cast<char>(MYSQL_TYPE_NULL); }
  void add(int64_t value) { add(MYSQL_TYPE_LONGLONG, {reinterpret_cast<const char*>(&value), sizeof value}); }
  void add(double value) { add(MYSQL_TYPE_DOUBLE, {reinterpret_cast<const char*>(&value), sizeof value}); }
  void add(enum_field_types type, std::string_view value);
  void end_row() { ++rows_; }

  size_t size() const { return bytes_.size(); }

 private:
  friend class Sender;

  std::string bytes_;
  size_t rows_ = 0;
};

/// Inserts rows through prepared statements of many rows each. Unlike LOAD DATA LOCAL, those need no setting
/// of the server's, and an error stays an error. A warning, as for a rounded value, counts as one too.
class Sender {
 public:
  explicit Sender(Connection& connection);

  /// `insert` ends before its first row of marks. A large batch is sent by a thread, so the connection's next
  /// use must be `finish` or `abandon`.
  void send(const std::string& insert, size_t width, Batch batch);
  void finish();
  void abandon() { work_ = {}; }

  /// Throws if the server would hang up on a statement or a value of that size.
  void require_room(size_t bytes, const char* what) const;

 private:
  void insert_rows(const std::string& insert, size_t width, const Batch& batch);
  MYSQL_STMT* prepared(const std::string& insert, size_t width, size_t rows);
  void send_long_values(MYSQL_STMT* statement);
  void refuse_warnings();

  Connection& connection_;
  size_t packet_bytes_;
  std::map<std::pair<std::string, size_t>, Statement> statements_;
  /// Over all those statements; the server's memory grows with it.
  size_t marks_ = 0;
  std::vector<MYSQL_BIND> binds_;
  /// Last, so that the thread ends before the members that it uses.
  std::future<void> work_;
};

}  // namespace adit::mysql

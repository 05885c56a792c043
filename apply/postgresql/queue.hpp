#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/postgresql.hpp"

namespace adit::postgresql {

/// A statement's values, which view their owner's bytes. A null pointer is NULL.
struct Parameters {
  std::vector<const char*> values;
  /// Empty if the values are terminated text; otherwise they are binary.
  std::vector<int> sizes;
};

/// Prepared statements that share one round trip, in libpq's pipeline mode. A live commit is a few rows in
/// each of a few tables, and waiting for each statement would be most of its time.
class Queue {
 public:
  Queue(const DatabaseUrl& url, PGconn* connection) : url_(url), connection_(connection) {}

  /// Returns its place in the queue, from 1. A statement is prepared once for each `shape`, which stands for
  /// the types of its parameters.
  size_t add(const std::string& sql, const Parameters& parameters = {}, const std::string& shape = "");
  /// While it is, the connection can be used for nothing else.
  bool is_open() const { return length_ > 0; }
  /// Runs what is queued, up to the first failure, which it throws.
  void finish() { finish_unless_refused(0); }
  /// The same, but false if that is the statement at `place`, and is about its data.
  bool finish_unless_refused(size_t place);

 private:
  void require(int sent);

  const DatabaseUrl& url_;
  PGconn* connection_;
  /// Counts the preparations too, since each has a result.
  size_t length_ = 0;
  std::map<std::string, std::map<std::string, std::string>> names_;
  int prepared_ = 0;
  std::vector<int> binary_formats_;
};

}  // namespace adit::postgresql

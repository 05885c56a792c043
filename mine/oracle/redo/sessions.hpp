#pragma once

#include <unordered_map>

#include "change/change.hpp"
#include "mine/oracle/redo/record.hpp"

namespace adit::oracle {

/// Who runs each transaction. Oracle describes a session in full with its first transaction, and with later
/// ones only by its number and login.
class Sessions {
 public:
  /// For a session vector of either kind. SERIAL is an Int64.
  Author author_in(const Vector& vector);
  void clear() { described_.clear(); }

 private:
  /// By SID, with what cannot change while a session lasts.
  std::unordered_map<uint32_t, Author> described_;
};

}  // namespace adit::oracle

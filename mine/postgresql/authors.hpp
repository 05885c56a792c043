#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "change/change.hpp"
#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

/// What the statement trigger said before one statement on one table.
struct Authorship {
  /// The table, or the top of its partition tree; 0 if the message was of no use.
  uint64_t root = 0;
  /// When the client sent the statement, as a TimestampTz.
  std::optional<int64_t> time;
  Author author;
};

/// Any role can write such a message, so any content is taken: what is not as it should be is unknown.
Authorship parse_authorship(std::string_view content);

/// Works out who made each change of a transaction.
///
/// A statement's triggers and functions may write other tables as other users before it has written all
/// its own rows. So a row goes by the last message about its own table, not by the last of all.
class Authors {
 public:
  explicit Authors(Catalog& catalog) : catalog_(catalog) {}

  void begin_transaction();
  void take(std::string_view content);

  /// Whether this transaction has had a message.
  bool any() const { return latest_ != nullptr; }
  /// For a row of that table now; it lives until the next message. Only if `any`.
  const Authorship& of(uint64_t table);
  const Authorship& unknown() const { return unknown_; }

 private:
  bool inherits(uint64_t child, uint64_t ancestor);

  Catalog& catalog_;
  /// By root, since the client's last statement began.
  std::unordered_map<uint64_t, Authorship> by_table_;
  const Authorship* latest_ = nullptr;
  const Authorship unknown_;
  std::map<std::pair<uint64_t, uint64_t>, bool> inheritance_;
};

}  // namespace adit::postgresql

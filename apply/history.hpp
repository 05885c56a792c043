#pragma once

#include "apply/own_rows.hpp"
#include "config/settings.hpp"

namespace adit {

/// `adit_history`: a row for each source transaction that an apply has applied, written with its rows.
class History {
 public:
  /// Null without APPLY_HISTORY. Between transactions; it makes the table if need be, and purges it.
  static std::unique_ptr<History> of(TargetWork& work, Target& target, const Settings& settings,
                                     const std::string& apply, const std::string& pipeline);

  History(TargetWork& work, Target& target, const Settings& settings, const std::string& apply,
          const std::string& pipeline);

  void add(const Transaction& transaction, int64_t row_count);
  /// Between transactions: now and then, deletes the rows that have grown too old.
  void tend();

 private:
  void purge();

  Target& target_;
  std::string pipeline_;
  std::string node_;
  int64_t share_;
  Milliseconds age_;
  Interval purges_;
  OwnRows rows_;
};

}  // namespace adit

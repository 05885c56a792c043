#pragma once

#include <set>

#include "apply/target.hpp"

namespace adit {

/// Whether each statement of DDL commits the open transaction, and then itself.
inline bool ddl_commits(const Dialect& dialect) {
  return dialect.lacks.contains("transactional DDL");
}

/// Where DDL commits by itself, this makes a series of statements survive a kill: they are noted in
/// `adit_pending`, and each runs exactly once. Whether the one that was interrupted has run shows in the
/// columns of the watched tables; so each must change those, or be harmless to repeat.
class DdlJournal {
 public:
  DdlJournal(Target& target, std::string pipeline);

  /// Makes `adit_pending`, which must exist.
  static std::string table_statement(const Dialect& dialect);

  /// Within the transaction that records what the statements bring about. `subject` names them.
  void plan(const std::string& subject, const std::vector<std::string>& statements,
            const std::vector<TableName>& watched);
  /// Whether some were planned, here or before this object was made, and are not finished.
  bool has(const std::string& subject) const { return subjects_.contains(key_of(subject)); }
  /// Commits the open transaction, runs what is left of them, and begins another. A statement that the target
  /// refuses is given up, with those after it, so that a change of rules can mend the cause.
  void finish(const std::string& subject, const Target::Reading& reading = {});
  void cancel(const std::string& subject);

 private:
  static std::string key_of(const std::string& subject);
  uint64_t shape_of(const std::vector<TableName>& tables);

  Target& target_;
  std::string pipeline_;
  std::set<std::string> subjects_;
};

}  // namespace adit

#pragma once

#include <map>
#include <set>
#include <vector>

#include "mine/mysql/events.hpp"

namespace adit::binlog {

/// Events that the server wrote in one piece: a transaction, one phase of an XA transaction, or a statement
/// such as ALTER TABLE. Only its end says whether all of it counts.
struct Group {
  enum class Ending : uint8_t { Commit, Rollback, XaPrepare, XaCommit, XaRollback };

  int64_t start = 0;
  int64_t end = 0;
  /// Its GTID; empty if it has none.
  std::string id;
  /// Microseconds since 1970.
  int64_t commit_time = 0;
  /// The connection's id; 0 if the log does not say.
  uint32_t session = 0;
  Ending ending = Ending::Commit;
  /// As XA statements spell it.
  std::string xid;

  /// Its table maps, rows and statements. They are counted from 0.
  uint64_t count = 0;
  /// Those from each first to before each second were rolled back. Rising and apart.
  std::vector<std::pair<uint64_t, uint64_t>> undone;
  /// Whether `held` has them all. Otherwise it has none, and they must be read again.
  bool is_held = true;
  std::string held;
  /// For one that is not held: whether it has statements, and the schema and name of each table with rows.
  bool has_statements = false;
  std::set<std::pair<std::string, std::string>> tables;

  void let_go();
  void undo() { undone = {{0, count}}; }
};

/// Takes the next event off what is left of `Group::held`.
Event take_held(Cursor& held);

/// Finds the groups in a log's events. The first event lies between two groups.
class Grouper {
 public:
  enum class Step {
    /// The event belongs to no group.
    Outside,
    /// It only frames a group.
    Frames,
    /// It is one of those that a group counts.
    Counts,
  };

  /// A group's events are held as long as they take no more than `most_held` bytes.
  explicit Grouper(size_t most_held) : most_held_(most_held) {}

  Step take(const Event& event);
  /// After an event that is not outside: false if it was the group's last.
  bool is_open() const { return open_; }
  /// The caller may take from it once it has ended.
  Group& group() { return group_; }

 private:
  void open(const Event& event, bool alone);
  void take_mariadb_gtid(const Event& event);
  void take_mysql_gtid(const Event& event);
  Step take_query(const Event& event);
  Step roll_back(const Event& event);
  void roll_back_to(const std::string& savepoint);
  void keep(const Event& event);
  Step close(const Event& event, Group::Ending ending);

  size_t most_held_;
  Group group_;
  bool open_ = false;
  /// The group ends with its first statement.
  bool alone_ = false;
  /// It begins or gives up an ALTER TABLE, which only a later group commits.
  bool void_ = false;
  std::map<std::string, uint64_t> savepoints_;
  std::string scratch_;
};

}  // namespace adit::binlog

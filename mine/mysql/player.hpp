#pragma once

#include <unordered_map>

#include "mine/mysql/dump.hpp"
#include "mine/mysql/groups.hpp"
#include "mine/mysql/schema_follower.hpp"

namespace adit::mysql {

/// Turns committed groups into the capture's transactions. A group that was too large to hold is read from
/// the server again, so nothing is spilt to a file, where an excluded column would lie.
class Player {
 public:
  Player(Capture& capture, Catalog& catalog)
      : capture_(capture), catalog_(catalog), follower_(capture, catalog) {}

  /// `changes` commit in `commit`: the same group, unless it is an XA transaction. Both must last until
  /// `play` has returned true.
  void start(const binlog::Group& changes, const binlog::Group& commit);
  bool busy() const { return changes_ != nullptr; }
  /// False if it has stopped at the deadline.
  bool play(Clock::time_point deadline);

 private:
  /// What is known of a table map.
  struct Binding {
    std::string map;
    /// The rest holds for this generation of the capture's definitions.
    uint64_t generation = 0;
    /// Null if it is not captured.
    const Table* table = nullptr;
    /// Unset if its rows cannot be read, and then these say why.
    std::optional<binlog::RowDecoder> decoder;
    std::string obstacle;
    std::string cure;
    bool audited = false;
  };

  binlog::Event next_event();
  void begin();
  void take_map(std::string_view map);
  void bind(Binding& binding);
  void take_rows(const binlog::Event& event);
  void widen(Binding& binding, bool has_old, bool has_new);

  Capture& capture_;
  Catalog& catalog_;
  SchemaFollower follower_;

  const binlog::Group* changes_ = nullptr;
  const binlog::Group* commit_ = nullptr;
  uint64_t played_ = 0;
  size_t next_undone_ = 0;
  Cursor held_;
  std::optional<LogReader> reader_;
  std::optional<binlog::Grouper> grouper_;

  std::unordered_map<uint64_t, Binding> bindings_;
  binlog::RowImage old_row_;
  binlog::RowImage new_row_;
  std::string scratch_;
};

}  // namespace adit::mysql

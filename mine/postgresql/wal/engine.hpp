#pragma once

#include "mine/postgresql/changes.hpp"
#include "mine/postgresql/wal/feed.hpp"
#include "mine/postgresql/wal/keeper.hpp"
#include "mine/postgresql/wal/player.hpp"
#include "mine/postgresql/wal/validity.hpp"

namespace adit::wal {

/// Scans the physical log from the slot's restart point, and passes the commits after the capture's position
/// on. Where its descriptors may not hold, it scans ahead until they do, and leaves that stretch to the
/// logical engine.
///
/// The constructor, `read` and `resume` throw an Obstacle if it cannot go on.
class Engine : public Stream {
 public:
  /// The trail must be known to have this server's history.
  Engine(Capture& capture, postgresql::Catalog& catalog, postgresql::Types& types, bool& needs_text);

  bool read(Milliseconds budget) override;
  void wait(Milliseconds timeout) override { feed_.wait(timeout); }
  void confirm(bool last) override;
  bool answers() const override { return feed_.answers(); }

  /// Once this is set, the logical engine must read up to there: `suspend` comes before that, and `resume`
  /// after.
  std::optional<int64_t> stretch() const { return stretch_found_ ? std::optional(owed_) : std::nullopt; }
  void suspend();
  void resume();

  /// How many rows it has decoded since the last call.
  uint64_t take_count() { return std::exchange(rows_, 0); }

 private:
  void take(const Record& record);
  void take_commit();
  bool follow_catalogue();
  void review_tables();
  void renew_player();
  bool play(Clock::time_point deadline);

  Capture& capture_;
  postgresql::Catalog& catalog_;
  postgresql::Types& types_;
  bool& needs_text_;
  std::string name_;
  Format format_;
  postgresql::Slot slot_;
  Descriptors descriptors_;
  Validity validity_;
  Feed feed_;
  Keeper keeper_;
  Assembler assembler_;
  std::optional<postgresql::Changes> changes_;
  std::optional<Player> player_;

  Outcome outcome_;
  bool playing_ = false;
  /// The end of the last commit that is left to the logical engine; 0 if it owes none.
  int64_t owed_ = 0;
  bool stretch_found_ = false;
  uint64_t rows_ = 0;
};

}  // namespace adit::wal

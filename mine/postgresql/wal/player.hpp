#pragma once

#include <functional>
#include <unordered_set>

#include "mine/postgresql/wal/assembler.hpp"

namespace adit::wal {

/// Gives a committed transaction as the messages that pgoutput would send for it. Like pgoutput, it gives
/// none for a transaction without a published row or a logical message.
class Player {
 public:
  /// Takes a message and its position.
  using Listener = std::function<void(pgoutput::Message&, int64_t)>;

  /// The descriptors stay as they are while it lives.
  Player(const Descriptors& descriptors, SpillFile& spill, Listener listener)
      : descriptors_(descriptors), spill_(spill), listener_(std::move(listener)) {}

  /// Both arguments stay as they are until it has ended.
  void begin(const Outcome& commit, Pending& pending);
  /// Plays some more of it. False once it has ended. Throws an Obstacle on a row that it cannot decode.
  bool play();
  /// How many rows it has given since the last call.
  uint64_t take_count() { return std::exchange(rows_, 0); }

 private:
  void play_entry(const Entry& entry, std::string_view old_part, std::string_view new_part);
  const Layout& layout_of(Oid relation);
  void announce();
  void send(pgoutput::Message message, int64_t lsn) { listener_(message, lsn); }

  const Descriptors& descriptors_;
  SpillFile& spill_;
  Listener listener_;
  std::unordered_set<Oid> described_;
  const Layout* last_layout_ = nullptr;
  bool last_is_described_ = false;

  const Outcome* commit_ = nullptr;
  Pending* pending_ = nullptr;
  bool announced_ = false;
  std::string entries_;
  Toast toast_;
  TupleReader old_reader_;
  TupleReader new_reader_;
  uint64_t rows_ = 0;
};

}  // namespace adit::wal

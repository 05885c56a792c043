#pragma once

#include <unordered_map>

#include "apply/mesh/tokens.hpp"

namespace adit::mesh {

/// The changes of one peer that this node has had, and that the link's target may still lack. They are kept
/// in the target's `adit_awaited`, with the link's position, since the trail is not read again after a
/// restart.
///
/// All SCNs here are the peer's.
class Awaited {
 public:
  /// Past this many tokens, every change waits for all of them.
  static constexpr size_t most_tokens = 100'000;

  /// Reads what was kept. `pipeline` is the link's own.
  Awaited(Target& target, std::string pipeline, std::string peer);

  /// The target has all the peer's commits up to this one.
  void arrive(Scn scn);
  bool has_arrived(Scn scn) const { return scn <= arrived_; }
  bool empty() const { return has_arrived(last_); }

  void add(Scn scn, const std::vector<Token>& tokens);
  /// For a change that bears on every other.
  void add_barrier(Scn scn);

  /// The commit that a change with those tokens has to wait for; one that has arrived if there is none.
  Scn needed_by(const std::vector<Token>& tokens) const;
  /// The commit after which nothing is awaited.
  Scn last() const { return last_; }

  /// Within the transaction that moves the link's position.
  void save();

 private:
  Target& target_;
  std::string pipeline_;
  std::string peer_;
  Scn arrived_ = 0;
  Scn last_ = 0;
  Scn barrier_ = 0;
  /// The last commit that had each.
  std::unordered_map<Token, Scn> tokens_;

  /// How many tokens each of its rows in the target has, by the row's SCN.
  std::map<Scn, size_t> saved_;
  size_t saved_count_ = 0;
  Scn saved_barrier_ = 0;
  std::vector<Token> unsaved_;
};

}  // namespace adit::mesh

#include "apply/mesh/awaited.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"

namespace adit::mesh {

Awaited::Awaited(Target& target, std::string pipeline, std::string peer)
    : target_(target), pipeline_(std::move(pipeline)), peer_(std::move(peer)) {
  for (const auto& row : target.query(
           "SELECT peer_scn, tokens FROM adit_awaited WHERE pipeline = :1 AND peer = :2 ORDER BY peer_scn", 2,
           {pipeline_, peer_})) {
    last_ = to_integer(row[0]).value_or(0);
    if (row[1].empty()) barrier_ = saved_barrier_ = last_;
    size_t& count = saved_[last_];
    std::istringstream words(row[1]);
    for (Token token = 0; words >> std::hex >> token; ++count, ++saved_count_) tokens_[token] = last_;
  }
}

void Awaited::arrive(Scn scn) {
  if (std::exchange(arrived_, scn) == scn) return;
  std::erase_if(tokens_, [this](const auto& entry) { return has_arrived(entry.second); });
  std::erase_if(unsaved_, [this](Token token) { return !tokens_.contains(token); });
}

void Awaited::add(Scn scn, const std::vector<Token>& tokens) {
  if (scn <= barrier_) return;
  if (saved_count_ + unsaved_.size() >= most_tokens) return add_barrier(scn);
  last_ = scn;
  for (const Token token : tokens) {
    if (std::exchange(tokens_[token], scn) != scn) unsaved_.push_back(token);
  }
}

void Awaited::add_barrier(Scn scn) {
  last_ = barrier_ = scn;
  tokens_.clear();
  unsaved_.clear();
}

Scn Awaited::needed_by(const std::vector<Token>& tokens) const {
  Scn needed = barrier_;
  for (const Token token : tokens) {
    if (const auto found = tokens_.find(token); found != tokens_.end())
      needed = std::max(needed, found->second);
  }
  return needed;
}

void Awaited::save() {
  const bool new_barrier = std::exchange(saved_barrier_, barrier_) != barrier_ && !has_arrived(barrier_);
  const Scn needless = new_barrier ? barrier_ : arrived_;
  if (!saved_.empty() && saved_.begin()->first <= needless) {
    target_.execute("DELETE FROM adit_awaited WHERE pipeline = :1 AND peer = :2 AND peer_scn <= :3",
                    {pipeline_, peer_, std::to_string(needless)});
    for (; !saved_.empty() && saved_.begin()->first <= needless; saved_.erase(saved_.begin()))
      saved_count_ -= saved_.begin()->second;
  }
  const auto insert = [this](Scn scn, const std::vector<Token>& tokens) {
    target_.execute("INSERT INTO adit_awaited (pipeline, peer, peer_scn, tokens) VALUES (:1, :2, :3, :4)",
                    {pipeline_, peer_, std::to_string(scn), fmt::format("{:x}", fmt::join(tokens, " "))});
    saved_[scn] += tokens.size();
    saved_count_ += tokens.size();
  };
  if (new_barrier) insert(barrier_, {});
  // Under the latest SCN, which at worst makes a change wait for a little more than it needs.
  if (!unsaved_.empty()) insert(last_, unsaved_);
  unsaved_.clear();
}

}  // namespace adit::mesh

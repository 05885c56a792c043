#pragma once

#include <charconv>
#include <compare>
#include <limits>
#include <string>

#include "change/change.hpp"

namespace adit {

/// A message's place in the order of the trail. It depends on the trail alone, so a message that is made
/// again has the same one.
struct Position {
  /// One change gives at most this many messages, so the parts of the events after it begin here.
  static constexpr int64_t first_event_part = 3;

  Scn commit_scn = 0;
  /// The change's number in that commit. An event has that of the change before it, or 0.
  int64_t sequence = 0;
  int64_t part = 0;

  /// Past every message of that commit.
  static constexpr Position end_of(Scn scn) { return {scn, std::numeric_limits<int64_t>::max()}; }

  auto operator<=>(const Position&) const = default;  // NOLINT(modernize-use-nullptr): a false finding
};

inline void append_integer(std::string& out, int64_t value) {
  char text[20];
  out.append(text, std::to_chars(text, text + sizeof text, value).ptr - text);
}

/// `commit_scn.sequence.part`.
inline void append_position(std::string& out, const Position& position) {
  append_integer(out, position.commit_scn);
  out += '.';
  append_integer(out, position.sequence);
  out += '.';
  append_integer(out, position.part);
}

}  // namespace adit

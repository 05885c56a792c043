#pragma once

#include <functional>
#include <string>
#include <vector>

namespace adit {

class Session;

/// The names that there are for one of `wanted`, as they are typed. `begun` is the word so far.
using NameSource = std::function<std::vector<std::string>(const std::string& what, const std::string& begun)>;

struct Completion {
  /// Where the word begins that a choice replaces.
  size_t start = 0;
  /// Sorted. One that ends in `.` or `/` is only a word's beginning.
  std::vector<std::string> choices;
  /// What may stand for the word: the only choice, with a space if it is whole, or what all begin with.
  std::string replacement;
};

/// The ways to finish the last word of `line`. It runs the command's own parser up to that word, and sees
/// what that asks for.
Completion complete(const std::string& line, const NameSource& names);

/// Settings, processes, files, and the source's tables; if the source cannot be asked, the prepared ones.
std::vector<std::string> names_in(const Session& session, const std::string& what, const std::string& begun);

}  // namespace adit

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "console/directives.hpp"

namespace adit {

/// A DDC file, which people also edit. A change rewrites only the lines that it concerns, and keeps
/// every comment, the line ends and a byte-order mark.
class DdcFile {
 public:
  /// A file that does not exist is empty. Errors name the line. `path` is absolute. `memory` is laid
  /// over its settings, and never saved.
  explicit DdcFile(const Path& path, Overrides memory = {});
  /// As if the file held `content`.
  DdcFile(Path path, Overrides memory, const std::string& content);

  Config config() const;
  /// The lines, by number, that hold commands which loading does not run.
  const std::vector<size_t>& idle_lines() const { return idle_lines_; }

  bool has_password() const;

  /// Each replaces what it supersedes. `names` says which spellings mean one table.
  void put(const Assignment& assignment);
  void put(const AuditRule& rule, const NameIndex& names);
  void put(const ExclusionRule& rule, const NameIndex& names);
  void put(const FilterRule& rule, const NameIndex& names);
  void put(const HandlerRule& rule, const NameIndex& names);
  void put(Selection selection, const NameIndex& names);
  void put(Publication publication, const NameIndex& names);
  void remove_publications(const std::function<bool(const Publication&)>& match);

  /// Writes nothing if nothing has changed. A file with a password becomes private to its owner.
  void save();

 private:
  struct Line {
    std::string text;
    Directive directive;
  };
  using Match = std::function<bool(const Directive&)>;

  /// Puts the directive in the place of the last line that matches, or at the end, and removes the others.
  void replace(const Match& match, const Directive& directive);
  void remove(const Match& match);

  Path path_;
  Overrides memory_;
  std::string start_;
  std::string line_end_ = "\n";
  std::vector<Line> lines_;
  std::vector<size_t> idle_lines_;
  bool changed_ = false;
};

}  // namespace adit

#pragma once

#include <string>

#include "ddlgen/dialect.hpp"

namespace adit::mirror {

/// The SQL that keeps a mirror, where engines differ: a file of schemas/mirror. A phrase is a pattern, or a
/// list of its lines.
class Phrases {
 public:
  /// Throws if the dialect has no such file.
  static const Phrases& of(const Dialect& dialect);

  bool has(const std::string& name) const { return patterns_.contains(name); }
  /// Empty if the engine has no need of it, or no way.
  std::string operator()(const std::string& name, const Blanks& blanks = {}) const;

 private:
  std::map<std::string, std::string> patterns_;
};

}  // namespace adit::mirror

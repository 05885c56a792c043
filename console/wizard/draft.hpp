#pragma once

#include <map>
#include <string>
#include <vector>

#include "console/directives.hpp"

namespace adit::wizard {

/// The DDC file that the answers so far add up to. It is in memory only.
struct Draft {
  Path path;
  /// The answer for the source was `mesh`, and the rest of the draft stays empty.
  bool is_mesh = false;
  /// By key.
  std::map<std::string, std::string> settings;
  /// Where apply runs on another machine: the settings of that side's DDC file, by key.
  std::map<std::string, std::string> far_settings;
  /// By which that side reaches this machine over HTTPS; empty if it reads a folder.
  std::string far_host;
  /// Options of every PREPARE line.
  bool load = false;
  bool no_ddl = false;
  /// Where stage tables go that are not renamed one by one; empty for the source's schema.
  std::string stage_schema;

  /// The schemas (with an empty table) and tables to prepare, each with its RENAME TO if it has one.
  std::map<TableName, TableName> chosen;
  /// Whole lines.
  std::vector<std::string> exclusions;
  std::vector<std::string> filters;
  std::vector<std::string> stage_rules;

  /// With comments. If `masked`, it is for showing, and has no password.
  std::string text(bool masked) const;
  /// Throws if a line is wrong.
  Config config() const;
};

/// `TABLE s.t` or `SCHEMA s`.
std::string subject_words(const TableName& name);

}  // namespace adit::wizard

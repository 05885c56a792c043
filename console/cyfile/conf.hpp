#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "config/name.hpp"

/// `cyfile.conf`. docs/cyfile.md describes it.
namespace adit::cyfile {

struct ListedTable {
  Subject name;
  bool no_ddl = false;

  bool operator==(const ListedTable&) const = default;
};

struct GroupConf {
  std::string name;
  std::vector<ListedTable> tables;
  /// By key in upper case: its own values, and the global ones that it does not replace. Each has been
  /// checked, and a number or word has one spelling.
  std::map<std::string, std::string> values;

  bool operator==(const GroupConf&) const = default;

  bool has(const std::string& key) const { return values.contains(key); }
  /// The value, or else the key's default, which may be empty.
  std::string text(const std::string& key) const;
  int64_t number(const std::string& key) const;
};

/// The groups, in their order. An error names `file` and the line, and never repeats a password.
std::vector<GroupConf> parse_conf(std::string_view bytes, const std::string& file);
std::vector<GroupConf> read_conf(const Path& file);

/// Whether a group can have that name, which becomes part of the names of files.
bool is_group_name(std::string_view name);

/// Names of tables as CAPTURE_TABLE takes them, without the brackets.
std::vector<Subject> parse_table_names(std::string_view text);

}  // namespace adit::cyfile

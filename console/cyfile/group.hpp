#pragma once

#include <optional>
#include <string>
#include <vector>

#include "console/cyfile/login.hpp"
#include "console/session.hpp"

/// A capture group is an ordinary pipeline, whose DDC file is written from `cyfile.conf` at each start. That
/// file has no password: mine is given the whole URL in memory, as by MEMORY_SET.
namespace adit::cyfile {

/// Where the groups of a conf file keep their DDC files: beside it, and shared with its neighbours.
Path groups_folder(const Path& conf_file);

/// A group that has been started at some time. Nothing here needs its conf file or its source.
struct KnownGroup {
  std::string name;
  /// The name of the conf file that it was started from.
  std::string conf_name;
  Path ddc_file;

  Settings settings() const { return DdcFile(ddc_file).config().settings; }
};

std::vector<KnownGroup> known_groups(const Path& conf_file);
std::optional<KnownGroup> known_group(const Path& conf_file, const std::string& name);

/// What to capture from now, rather than from the saved position. With neither, nothing.
struct Reset {
  bool all = false;
  std::vector<Subject> tables;
};

/// A group as `cyfile.conf` wants it. The caller holds the lock of the groups' folder.
class Group {
 public:
  /// Checks all that can be checked without the source. `conf_file` is absolute.
  Group(GroupConf conf, const Path& conf_file, const std::optional<std::string>& key);

  const std::string& name() const { return conf_.name; }
  bool is_running() const;
  /// Whether that may be one of its tables, judging by the spelling.
  bool lists(const Subject& table) const;

  /// Stops it if it is running, and makes the DDC file and the source agree with the conf file. A mistake in
  /// that file, or in `reset`, is found before it is stopped.
  void prepare(const Reset& reset);
  /// After `prepare`. Returns once capture is on.
  void start();
  /// Stops it, and removes all that it has installed on the source.
  void unprepare();

 private:
  std::string settings_text(const Path& conf_file, const Login& login) const;
  Config config_with(const std::vector<Selection>& selections) const;
  std::vector<Selection> selections() const;
  std::vector<TableName> tables_to_reset(const Reset& reset) const;
  void check_state(const Reset& reset) const;
  void let_go(const std::vector<TableName>& reset);
  void start_afresh();

  GroupConf conf_;
  std::optional<KnownGroup> known_;
  Session session_;
  std::string settings_text_;
};

}  // namespace adit::cyfile

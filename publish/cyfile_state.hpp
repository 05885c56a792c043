#pragma once

#include <map>

#include "change/change.hpp"
#include "config/settings.hpp"
#include "publish/cyfile_control.hpp"

namespace adit {

/// The files that the settings ask for. Throws if CYFILE_NAME cannot begin a file's name.
CyfileNames cyfile_names(const Settings& settings);

/// What the CYFILE writer knows at its mark: `DATA_DIR/cyfile.json`. It is saved after the data is synced and
/// before the control file is written, so it is never behind that.
struct CyfileState {
  /// The last commit before the mark.
  Scn scn = 0;
  /// Its stem is empty if nothing has been written.
  CyfileNames names;
  CyfileMark mark;
  /// The opening records of the mark's file that settings decide. Other settings need another file.
  std::string heading;
  /// A checksum of each table's last table records in that file.
  std::map<TableId, uint64_t> described;
  /// The reason in each give-up record that still holds.
  std::map<TableId, std::string> given_up;

  static Path path(const Settings& settings) { return settings.data_dir() / "cyfile.json"; }
  static CyfileState load(const Settings& settings);
  void save(const Settings& settings) const;

  /// For files that are written no longer: moves the control file up to the mark, if a crash came between.
  void catch_up_control() const;
};

}  // namespace adit

#pragma once

#include <istream>
#include <string>

#include "console/ddc_file.hpp"

namespace adit {

/// One run of the console on one DDC file.
class Session {
 public:
  /// If `background`, START returns once the process is up.
  Session(const Path& ddc_file, bool background);

  /// Each returns the exit status, having reported any error.
  int run_line(const std::string& line, const std::string& place = "");
  /// Stops at the first error.
  int run_script(std::istream& input);
  int run_prompt();

  /// Read afresh each time, since a person or another console may have changed it.
  DdcFile ddc() const { return DdcFile(ddc_file_); }
  Config config() const { return ddc().config(); }
  bool background() const { return background_; }
  void end() { ended_ = true; }

 private:
  Path ddc_file_;
  bool background_;
  bool ended_ = false;
};

}  // namespace adit

#pragma once

#include <string>

#include "console/ddc_file.hpp"
#include "console/input.hpp"
#include "console/report.hpp"

namespace adit {

/// One run of the console on one DDC file.
class Session {
 public:
  /// If `background`, START returns once the process is up.
  Session(const Path& ddc_file, bool background, Style style);

  /// Each returns the exit status, having reported any error.
  int run_line(const std::string& line, const std::string& place = "");
  /// Stops at the first error.
  int run_script();
  int run_prompt();

  /// Runs a file's commands, each with a report of its own. Throws the first error.
  void read(const std::string& name);
  /// Runs a command as a step of the present one, whose report it shares. Throws its error.
  void perform(const std::string& line);

  /// The present command's.
  Report& report() const { return *report_; }
  Style style() const { return style_; }

  /// Shows `question [fallback]: `, and takes the next line from where the command came, or else from
  /// standard input, without the spaces around it. A blank line means `fallback`. A terminal does not show a
  /// `secret` as it is typed. Throws at the end of the input, and on Ctrl-C.
  std::string ask(const std::string& question, const std::string& fallback = "", bool secret = false);
  /// Whether a person answers, who can be asked again after a bad answer.
  bool interactive() const;

  /// Read afresh each time, since a person or another console may have changed it.
  DdcFile ddc() const;
  Config config() const { return ddc().config(); }
  const Path& ddc_file() const { return ddc_file_; }
  /// Later commands are about that file, whose path is absolute.
  void use(Path ddc_file) { ddc_file_ = std::move(ddc_file); }
  /// What MEMORY_SET has laid over the file.
  Overrides& memory() { return memory_; }
  const Overrides& memory() const { return memory_; }

  bool background() const { return background_; }
  void set_background(bool background) { background_ = background; }
  void end() { ended_ = true; }

 private:
  /// Within READ an error is thrown, for READ's own report.
  int run_reported(const std::string& line, const std::string& place);

  Path ddc_file_;
  bool background_;
  Style style_;
  Overrides memory_;
  Script standard_input_;
  Input* input_ = &standard_input_;
  Report* report_ = nullptr;
  /// The files that READ is in, the outermost first.
  std::vector<Path> reading_;
  bool ended_ = false;
};

}  // namespace adit

#pragma once

#include "publish/cyfile_state.hpp"

namespace adit {

/// Appends to numbered CYFILE data files, and moves the mark.
///
/// No byte before a mark that a reader can have seen is ever written again. All that follows the mark, in
/// its file and in later ones, is cut when the files are opened.
class CyfileFolder {
 public:
  /// Takes the files up at the saved mark, or at their own if they are new to this pipeline. Throws if
  /// something else is writing them, or has written past the saved mark.
  explicit CyfileFolder(const Settings& settings);

  /// Is saved with the mark.
  CyfileState& state() { return state_; }

  /// Of the current file; 0 if it has yet to be begun.
  uint64_t size() const { return written_ + buffer_.size(); }
  void append(std::string_view records);
  /// Ends the current file with its end record, and makes an empty one the current.
  void next_file();

  /// Puts the mark after all that has been appended, which ends with that commit.
  void publish(Scn scn);

 private:
  void lock();
  void find_mark();
  void open_file();
  void flush();

  Settings settings_;
  CyfileNames names_;
  CyfileState state_;
  std::optional<File> lock_;

  int64_t sequence_ = 0;
  std::optional<File> file_;
  uint64_t written_ = 0;
  std::string buffer_;
};

}  // namespace adit

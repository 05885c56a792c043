#pragma once

#include <compare>
#include <optional>
#include <string>

#include "base/file.hpp"

/// The control file of CYFILE output, and its mirror. docs/cyfile.md specifies the bytes.
namespace adit {

/// All that lies before it, in this data file and those before, is whole and final.
struct CyfileMark {
  int64_t sequence = 0;
  int64_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the comparison with zero for one with a pointer
  auto operator<=>(const CyfileMark&) const = default;
};

std::string encode_control(CyfileMark mark);
/// Nothing if the bytes are damaged.
std::optional<CyfileMark> decode_control(std::string_view bytes);

/// The files that begin with one path, which is `folder/prefix.group`.
struct CyfileNames {
  Path stem;

  Path control() const { return stem.string() + ".ctl"; }
  Path mirror() const { return stem.string() + ".ctl_0"; }
  Path data(int64_t sequence) const;
  /// Of the data files that exist, in no order.
  std::vector<int64_t> sequences() const;
};

/// The later mark of the control file and its mirror; nothing if neither is sound.
std::optional<CyfileMark> read_mark(const CyfileNames& names);

/// The SCN of the last commit record before that mark; 0 if the files that are left have none.
int64_t last_commit_in(const CyfileNames& names);

/// Durably writes the control file, and then its mirror, so that a crash can tear only one of them.
void write_mark(const CyfileNames& names, CyfileMark mark);

/// The same after a crash or any other damage, of which it warns.
void mend_mark(const CyfileNames& names, CyfileMark mark);

}  // namespace adit

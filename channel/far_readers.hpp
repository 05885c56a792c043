#pragma once

#include <string>
#include <vector>

#include "base/wait.hpp"
#include "channel/parcel.hpp"

/// The far sides, as mine's machine knows them from their receipts. Each is one reader of the trail.
namespace adit::channel {

/// With READER_NAME after it, a far side's name among the readers.
constexpr std::string_view far_prefix = "APPLY@";

/// Whether it is `far_prefix` and 1 to 64 lower-case letters, digits, `-`, `_` or `.`.
bool is_far_reader(std::string_view reader);

constexpr int64_t most_shares = 64;

/// The reader for one share of a target's tables: `APPLY@name.2of3`.
std::string reader_of_share(const std::string& reader, int64_t number, int64_t count);

/// `direct` if it came through mine's listener or broker. A share's makes the trail be kept for the other
/// shares too, before they have run. Throws if it is another pipeline's, or its name is not one.
void store_receipt(const trail::Folder& folder, const Receipt& receipt, bool direct);

struct FarReader {
  std::string name;
  trail::Progress progress;
  /// As of its last receipt.
  bool running = false;
  bool direct = false;
  /// Since that arrived, by this machine's clock.
  Milliseconds silence{0};

  bool in_touch(Milliseconds timeout) const { return running && silence <= timeout; }
};

std::vector<FarReader> far_readers(const trail::Folder& folder);

}  // namespace adit::channel

#pragma once

#include <string>

#include "channel/carrier.hpp"

/// A far side: a DDC file with APPLY_FROM. Its DATA_DIR has a replica of mine's trail and registry.
namespace adit::channel {

/// How the way from mine was doing when an apply last looked: `DATA_DIR/link.json`.
struct Link {
  /// The APPLY_FROM that has last answered, without secrets.
  std::string from;
  Head head;
  /// When that came, as a timestamp; 0 if none has.
  int64_t heard = 0;
  /// The outage that it is in, if any.
  std::string trouble;
  /// When some of the trail last arrived, or what is waited for changed.
  int64_t moved = 0;
};

Link read_link(const Settings& settings);
void write_link(const Settings& settings, const Link& link);

/// APPLY_FROM without secrets.
std::string shown_origin(const Settings& settings);

/// This side's name among mine's readers. Without READER_NAME it is made once, of the machine's name and the
/// DDC file's path, and kept in DATA_DIR.
std::string own_reader_name(const Settings& settings);

/// On either side.
trail::Keeping keeping_of(const Settings& settings);

/// Greets, and takes the registry that comes with the answer. Throws if that is another pipeline's.
Greeting greet_and_learn(Carrier& carrier, const Settings& settings, bool asks_source);

}  // namespace adit::channel

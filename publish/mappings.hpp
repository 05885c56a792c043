#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "config/config.hpp"

namespace adit {

/// The mappings to one broker, in the order of the DDC file.
struct Mappings {
  std::vector<Publication> all;
  /// Differs between two sets of mappings, and gives no secret away.
  std::string fingerprint;
};

/// By the name of the output.
using Outputs = std::map<std::string, Mappings>;

Outputs outputs_of(const Config& config);

/// The DDC file's mappings as they are at this moment, for any thread. An output asks after it has read
/// changes and before it publishes them, so a mapping holds for all that commits after its command has ended.
class MappingWatch {
 public:
  MappingWatch(Path ddc_file, std::function<Config()> load_config);

  /// A file that is gone or has a mistake leaves them as they were.
  std::shared_ptr<const Outputs> current();

 private:
  Path ddc_file_;
  std::function<Config()> load_config_;
  std::mutex mutex_;
  std::string stamp_;
  std::shared_ptr<const Outputs> outputs_;
};

}  // namespace adit

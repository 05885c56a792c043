#include "publish/mappings.hpp"

#include <fmt/core.h>

#include <thread>

#include "base/checksum.hpp"
#include "publish/bookmark.hpp"

namespace adit {
namespace {

/// An editor that writes in place has finished by then.
constexpr Milliseconds editing_time{50};

}  // namespace

Outputs outputs_of(const Config& config) {
  Outputs outputs;
  for (const Publication& publication : config.publications) {
    Mappings& mappings = outputs[output_name(publication.url)];
    mappings.all.push_back(publication);
    mappings.fingerprint =
        fmt::format("{:016x}", checksum(mappings.fingerprint + publication.command(publication.url.shown)));
  }
  return outputs;
}

MappingWatch::MappingWatch(Path ddc_file, std::function<Config()> load_config)
    : ddc_file_(std::move(ddc_file)),
      load_config_(std::move(load_config)),
      stamp_(file_stamp(ddc_file_)),
      outputs_(std::make_shared<const Outputs>(outputs_of(load_config_()))) {}

std::shared_ptr<const Outputs> MappingWatch::current() {
  const std::lock_guard lock(mutex_);
  for (std::string stamp = file_stamp(ddc_file_); stamp != stamp_ && !stamp.empty();
       stamp = file_stamp(ddc_file_)) {
    std::shared_ptr<const Outputs> read = outputs_;
    try {
      read = std::make_shared<const Outputs>(outputs_of(load_config_()));
    } catch (const std::exception&) {
      // The thread that follows mine's settings reports it.
    }
    std::this_thread::sleep_for(editing_time);
    if (file_stamp(ddc_file_) != stamp) continue;
    stamp_ = stamp;
    outputs_ = read;
  }
  return outputs_;
}

}  // namespace adit

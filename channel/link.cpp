#include "channel/link.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/checksum.hpp"
#include "base/copied_file.hpp"
#include "base/text.hpp"
#include "channel/far_readers.hpp"
#include "config/registry.hpp"

namespace adit::channel {

Link read_link(const Settings& settings) {
  try {
    const auto stored = nlohmann::json::parse(read_file(settings.data_dir() / "link.json").value_or(""));
    if (stored.at("version") != channel_version) return {};
    return {stored.at("from").get<std::string>(), stored.at("head").get<Head>(),
            stored.at("heard").get<int64_t>(), stored.at("trouble").get<std::string>(),
            stored.at("moved").get<int64_t>()};
  } catch (const nlohmann::json::exception&) {
    return {};  // It is never synced.
  }
}

void write_link(const Settings& settings, const Link& link) {
  const nlohmann::json stored = {{"version", channel_version}, {"from", link.from},
                                 {"head", link.head},          {"heard", link.heard},
                                 {"trouble", link.trouble},    {"moved", link.moved}};
  swap_file(settings.data_dir() / "link.json",
            stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string shown_origin(const Settings& settings) {
  return mask_secrets(settings.text("APPLY_FROM"));
}

std::string own_reader_name(const Settings& settings) {
  const std::string prefix(far_prefix);
  if (settings.has("READER_NAME")) {
    std::string name = prefix + lower(settings.text("READER_NAME"));
    if (is_far_reader(name)) return name;
    throw Error(Fault::BadSetting, fmt::format("READER_NAME cannot be '{}'", settings.text("READER_NAME")),
                "use up to 64 letters, digits, '-', '_' or '.'");
  }
  const Path path = settings.data_dir() / "reader";
  const FileLock lock = FileLock::wait_for(settings.data_dir() / "reader.lock");
  std::string name(trim(read_file(path).value_or("")));
  if (is_far_reader(name)) return name;
  const std::string host = host_name().substr(0, std::min<size_t>(host_name().find('.'), 50));
  name = fmt::format("{}{}-{:06x}", prefix, is_far_reader(prefix + host) ? host : "far",
                     checksum(host_name() + settings.ddc_file().string()) >> 40);
  replace_file(path, name + "\n");
  return name;
}

trail::Keeping keeping_of(const Settings& settings) {
  return {settings.duration("TRAIL_KEEP"), settings.size("TRAIL_MAX_SIZE")};
}

Greeting greet_and_learn(Carrier& carrier, const Settings& settings, bool asks_source) {
  Greeting greeting = carrier.greet(asks_source);
  if (!greeting.registry.empty()) RegistryFile(settings).receive(greeting.registry);
  return greeting;
}

}  // namespace adit::channel

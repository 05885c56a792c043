#include "publish/bookmark.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"
#include "trail/folder.hpp"

namespace adit {
namespace {

constexpr int bookmark_version = 1;
constexpr size_t longest_subscriber_name = 64;
constexpr size_t longest_host_shown = 80;

}  // namespace

std::string output_name(const BrokerUrl& url) {
  const std::string hosts = url.broker().substr(url.scheme.size() + 3);
  const std::string_view first = cut_to(hosts, std::min(hosts.find(','), longest_host_shown));
  return fmt::format("{}.{}{}", upper(url.scheme), first,
                     first == hosts ? "" : fmt::format("+{:08x}", checksum(hosts) >> 32));
}

std::string subscriber_reader(const std::string& name) {
  if (!name.empty() && name.size() <= longest_subscriber_name &&
      lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos)
    return "SUBSCRIBER." + lower(name);
  throw Error(Fault::Syntax, "that cannot be the name of a subscriber",
              "use up to 64 letters, digits, hyphens and underscores");
}

bool is_subscriber(const std::string& reader) {
  return reader.starts_with("SUBSCRIBER.");
}

bool reads_messages(const std::string& reader) {
  return is_subscriber(reader) || reader.starts_with("NATS.") || reader.starts_with("KAFKA.");
}

BookmarkFile::BookmarkFile(const Settings& settings, std::string reader)
    : data_dir_(settings.data_dir()), reader_(std::move(reader)) {}

std::optional<Bookmark> BookmarkFile::load() const {
  const std::optional<std::string> text = read_file(path(".json"));
  if (!text) return std::nullopt;
  try {
    const auto stored = nlohmann::json::parse(*text);
    require_version(stored.at("version").get<int64_t>(), bookmark_version, path(".json").string());
    Bookmark bookmark{stored.at("after").get<Scn>()};
    stored.at("mappings").get_to(bookmark.mappings);
    stored.at("columns").get_to(bookmark.columns);
    for (const auto& entry : stored.at("queues").items()) {
      const nlohmann::json& queue = entry.value();
      const auto position = queue.at("position").get<std::array<int64_t, 3>>();
      bookmark.queues[entry.key()] = {entry.key(),
                                      {position[0], position[1], position[2]},
                                      queue.at("new").get<bool>(),
                                      queue.at("stored_as").get<uint64_t>(),
                                      queue.at("searched_to").get<uint64_t>()};
    }
    return bookmark;
  } catch (const nlohmann::json::exception& error) {
    throw Error(Fault::Damaged, fmt::format("{} is damaged ({})", path(".json").string(), error.what()),
                "delete it; the reader then starts again with the oldest change that the trail has");
  }
}

void BookmarkFile::save(const Bookmark& bookmark) {
  if (bookmark == saved_) return;
  nlohmann::json queues = nlohmann::json::object();
  for (const auto& [name, queue] : bookmark.queues) {
    queues[name] = {{"position", {queue.position.commit_scn, queue.position.sequence, queue.position.part}},
                    {"new", queue.is_new},
                    {"stored_as", queue.stored_as},
                    {"searched_to", queue.searched_to}};
  }
  const nlohmann::json stored = {{"version", bookmark_version},
                                 {"after", bookmark.after},
                                 {"queues", queues},
                                 {"mappings", bookmark.mappings},
                                 {"columns", bookmark.columns}};
  replace_file(path(".json"), stored.dump() + "\n");
  saved_ = bookmark;
}

std::optional<Error> BookmarkFile::trouble() const {
  const auto stored = nlohmann::json::parse(read_file(path(".error")).value_or(""), nullptr, false);
  if (!stored.is_object()) return std::nullopt;
  return Error(stored.value("number", Fault::Internal), stored.value("cause", ""), stored.value("cure", ""));
}

void BookmarkFile::set_trouble(const Error* error) const {
  if (error == nullptr) {
    std::filesystem::remove(path(".error"));
    return;
  }
  const nlohmann::json stored = {
      {"number", error->fault()}, {"cause", error->cause()}, {"cure", error->cure()}};
  replace_file(path(".error"), stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

void BookmarkFile::hold_trail() const {
  make_folders(lock_path().parent_path());
  make_folders(trail::Folder(data_dir_, "").reader_status(reader_).parent_path());
}

bool BookmarkFile::remove() const {
  set_trouble(nullptr);
  const bool had_bookmark = std::filesystem::remove(path(".json"));
  return std::filesystem::remove_all(trail::Folder(data_dir_, "").reader_status(reader_).parent_path()) > 0 ||
         had_bookmark;
}

std::vector<std::string> message_readers(const Settings& settings) {
  std::set<std::string> names;
  for (const std::string& file : list_folder(settings.data_dir() / "messages")) {
    if (file.ends_with(".json") && reads_messages(file)) names.insert(Path(file).stem());
  }
  for (const std::string& reader : trail::Folder(settings.data_dir(), "").known_readers()) {
    if (reads_messages(reader)) names.insert(reader);
  }
  return {names.begin(), names.end()};
}

Scn highest_message_scn(const Settings& settings) {
  Scn highest = 0;
  for (const std::string& reader : message_readers(settings)) {
    const Bookmark bookmark = BookmarkFile(settings, reader).load().value_or(Bookmark{});
    for (const auto& entry : bookmark.queues) highest = std::max(highest, entry.second.position.commit_scn);
  }
  return highest;
}

}  // namespace adit

#include "channel/far_readers.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/copied_file.hpp"
#include "base/text.hpp"

namespace adit::channel {
namespace {

Path note_of(const trail::Folder& folder, const std::string& reader) {
  return folder.reader_status(reader).parent_path() / "reader.json";
}

/// A copy may keep the time of writing, but not this one.
Milliseconds time_since_arrival(const Path& path) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0) ::stat(path.parent_path().c_str(), &facts);
  const auto arrival =
      std::chrono::seconds(facts.st_ctim.tv_sec) + std::chrono::nanoseconds(facts.st_ctim.tv_nsec);
  return std::max(Milliseconds(0), std::chrono::floor<Milliseconds>(
                                       std::chrono::system_clock::now().time_since_epoch() - arrival));
}

void expect_other_shares(const trail::Folder& folder, const std::string& reader) {
  const std::string stem = reader.substr(0, reader.rfind('.'));
  const size_t of = reader.find("of", stem.size());
  const int64_t count = of == std::string::npos ? 0 : to_integer(reader.substr(of + 2)).value_or(0);
  std::vector<std::string> shares;
  for (int64_t number = 1; number <= count && count <= most_shares; ++number)
    shares.push_back(reader_of_share(stem, number, count));
  if (std::ranges::count(shares, reader) == 0) return;
  for (const std::string& share : shares) make_folders(folder.reader_status(share).parent_path());
}

}  // namespace

std::string reader_of_share(const std::string& reader, int64_t number, int64_t count) {
  constexpr size_t longest_stem = 56;
  return fmt::format("{}.{}of{}", reader.substr(0, far_prefix.size() + longest_stem), number, count);
}

bool is_far_reader(std::string_view reader) {
  constexpr size_t longest_name = 64;
  return reader.starts_with(far_prefix) && reader.size() > far_prefix.size() &&
         reader.size() <= far_prefix.size() + longest_name &&
         reader.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.", far_prefix.size()) ==
             std::string_view::npos;
}

void store_receipt(const trail::Folder& folder, const Receipt& receipt, bool direct) {
  if (receipt.pipeline != folder.pipeline())
    throw Error(Fault::Identity, "the receipt is for another pipeline", "check APPLY_FROM");
  if (!is_far_reader(receipt.reader))
    throw Error(Fault::BadSetting, "the receipt has no reader's name", "check READER_NAME");
  static std::mutex writing;
  const std::lock_guard lock(writing);
  expect_other_shares(folder, receipt.reader);
  const Path status = folder.reader_status(receipt.reader);
  const Path note = note_of(folder, receipt.reader);
  const int64_t before = std::max(written_second(status), written_second(note));
  trail::ProgressFile(status).write(receipt.progress);
  swap_file(note,
            nlohmann::json({{"version", channel_version}, {"running", receipt.running}, {"direct", direct}})
                .dump());
  if (direct) return;
  // No later one will make up for the last, if a tool takes that for the one before.
  for (const Path& path : {status, note}) date_after(path, receipt.running ? before - 1 : before);
}

std::vector<FarReader> far_readers(const trail::Folder& folder) {
  std::vector<FarReader> readers;
  for (const std::string& name : folder.known_readers()) {
    if (!is_far_reader(name)) continue;
    const Path path = note_of(folder, name);
    const auto note = nlohmann::json::parse(read_file(path).value_or(""), nullptr, false);
    const auto says = [&](const char* field) { return note.contains(field) && note.at(field) == true; };
    readers.push_back({name, trail::known_progress(folder.reader_status(name)), says("running"),
                       says("direct"), time_since_arrival(path)});
  }
  return readers;
}

}  // namespace adit::channel

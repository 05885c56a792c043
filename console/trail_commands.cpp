#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/finding.hpp"
#include "base/text.hpp"
#include "channel/far_readers.hpp"
#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/session.hpp"
#include "console/trail_dump.hpp"
#include "mine/mine.hpp"
#include "publish/bookmark.hpp"
#include "trail/load.hpp"

namespace adit {
namespace {

/// A document is held in memory until the command ends.
constexpr int64_t most_records_in_document = 100'000;

trail::Folder trail_of(const Settings& settings) {
  return {settings.data_dir(), RegistryFile(settings).load().pipeline};
}

void list_trail_file(Report& report, const trail::Folder& folder, const Path& path, uint32_t number,
                     bool is_load) {
  std::optional<trail::BlockFile> file;
  try {
    file.emplace(path, folder.pipeline(), number);
  } catch (const Error& error) {
    if (error.fault() == Fault::Gap) return;  // It has just been deleted.
    return log::warn(error.cause());
  }
  const std::string name = is_load ? path.parent_path().filename() : path.stem();
  const Scn scn = file->header().previous_scn;
  report.row(
      "files",
      {{"name", name},
       {"path", path.string()},
       {"bytes", file->size()},
       {is_load ? "commit_scn" : "after_scn", scn}},
      fmt::format("{:<12} {:>9}  {} SCN {}", name, size_text(file->size()), is_load ? "at" : "after", scn));
}

void list_trail(Session& session) {
  const trail::Folder folder = trail_of(session.config().settings);
  Report& report = session.report();
  report.put("files", Json::array());
  report.put("readers", Json::array());
  const std::vector<uint32_t> files = folder.files();
  for (const uint32_t number : files) list_trail_file(report, folder, folder.file(number), number, false);
  for (const uint32_t stream : folder.load_streams())
    list_trail_file(report, folder, folder.load_file(stream), 1, true);
  if (files.empty()) report.print("The trail is empty.\n");
  for (const std::string& reader : folder.known_readers()) {
    const trail::Progress progress = trail::known_progress(folder.reader_status(reader));
    report.row("readers",
               {{"name", reader}, {"file", progress.place.file}, {"commit_scn", progress.commit_scn}},
               progress.place.file == 0 ? reader + " has read nothing yet."
                                        : fmt::format("{} is in file {:08x}, at SCN {}.", reader,
                                                      progress.place.file, progress.commit_scn));
  }
}

/// The file that a word means: a name as LIST TRAIL gives it, a path, or with none the newest.
Path trail_file_named(const Session& session, const std::string& word) {
  if (std::filesystem::is_regular_file(word)) return word;
  const trail::Folder folder = trail_of(session.config().settings);
  const std::vector<uint32_t> files = folder.files();
  if (word.empty() && !files.empty()) return folder.file(files.back());
  const std::string name = replace_all(lower(word), ".fcd", "");
  for (const uint32_t number : files) {
    if (fmt::format("{:0>8}", name) == folder.file(number).stem()) return folder.file(number);
  }
  for (const uint32_t stream : folder.load_streams()) {
    if (name == folder.load_file(stream).parent_path().filename()) return folder.load_file(stream);
  }
  throw Error(Fault::File, word.empty() ? "the trail is empty" : "there is no trail file " + word,
              "LIST TRAIL lists the files");
}

Action parse_dump(Words& words) {
  std::string file;
  DumpRange range;
  const auto number = [&](const char* what) {
    const int64_t value = to_integer(words.value(what)).value_or(-1);
    if (value < 0) throw words.mistake(fmt::format("{} is a whole number", what));
    return value;
  };
  while (!words.done()) {
    if (words.accept("FROM")) {
      range.from = number("the SCN");
    } else if (words.accept("LIMIT")) {
      range.limit = number("the limit");
    } else {
      if (!file.empty()) words.choose({"FROM", "LIMIT"});
      file = words.value(wanted::path);
    }
  }
  return {[=](Session& session) {
    DumpRange own = range;
    if (session.style() == Style::Document) own.limit = std::min(own.limit, most_records_in_document);
    dump_trail_file(trail_file_named(session, file), own, session.report(),
                    session.style() == Style::Document);
  }};
}

void forget_reader(Session& session, const std::string& typed_name) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  const trail::Folder folder = trail_of(settings);
  const std::vector<std::string> known = folder.known_readers();
  auto found = std::ranges::find(known, typed_name);
  for (const std::string& spelling : {typed_name, std::string(channel::far_prefix) + typed_name}) {
    if (found == known.end())
      found = std::ranges::find(known, lower(spelling), [](const std::string& name) { return lower(name); });
  }
  if (found == known.end()) {
    throw Error(Fault::NotConfigured, "the trail is kept for no reader " + typed_name,
                suggestion(typed_name, known) + "LIST TRAIL lists the readers");
  }
  const std::string& name = *found;
  if (reads_messages(name)) {
    throw Error(Fault::BadSetting, name + " has a position of its own, which has to go too",
                is_subscriber(name) ? "run UNSUBSCRIBE " + name.substr(name.find('.') + 1)
                                    : "run UNPUBLISH ALL FROM " + name);
  }
  const std::vector<std::string> set = trail_readers(settings);
  if (std::ranges::count(set, name) > 0)
    throw Error(Fault::BadSetting, name + " is still in the DDC file", "take it out there first");
  const auto in_touch = [&](const channel::FarReader& reader) {
    return reader.name == name && reader.in_touch(settings.duration("NETWORK_TIMEOUT"));
  };
  if (running_process(settings, name) || std::ranges::any_of(channel::far_readers(folder), in_touch))
    throw Error(Fault::Process, name + " is running",
                "stop it first; if it has died, wait for NETWORK_TIMEOUT");
  std::filesystem::remove_all(folder.reader_status(name).parent_path());
  session.report().put("reader", name);
  log::info(fmt::format("The trail is no longer kept for {}.", name));
  if (set.empty() && known.size() == 1)
    log::warn("it was the last reader, and without one no trail file is deleted");
}

}  // namespace

std::vector<Command> trail_commands() {
  return {
      {"LIST TRAIL", "", "Prints the trail's files, and how far each of its readers has got.",
       [](Words&) -> Action { return {list_trail}; }},
      {"DUMP TRAIL", "[file] [FROM scn] [LIMIT records]",
       "Prints a trail file for people, a line for each record. The file is a name that LIST TRAIL gives, or "
       "the path of any `.fcd` file; by default the newest. `FROM` leaves out the commits before that SCN. "
       "With `--json` it gives at most 100,000 records. It fails, after what is sound, at damage.",
       parse_dump},
      {"FORGET READER", "name",
       "Stops keeping the trail for a reader that is gone, such as an apply on another machine. If it comes "
       "back after its files are deleted, it meets a gap.",
       [](Words& words) -> Action {
         return {
             [name = words.value("the reader's name")](Session& session) { forget_reader(session, name); }};
       }}};
}

}  // namespace adit

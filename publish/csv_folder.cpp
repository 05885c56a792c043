#include "publish/csv_folder.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/failpoint.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"

namespace adit {
namespace {

using nlohmann::json;

constexpr int format_version = 1;
constexpr size_t longest_file_name = 255;

std::string escaped(std::string_view name, std::string_view special) {
  std::string result;
  for (const char c : name) {
    const bool plain =
        static_cast<unsigned char>(c) >= ' ' && c != '\x7f' && special.find(c) == std::string_view::npos;
    result += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

std::string file_name(uint32_t number) {
  return fmt::format("{:08}.csv", number);
}

}  // namespace

std::string csv_folder_name(const TableName& table) {
  std::string name = escaped(table.schema, "%/.") + "." + escaped(table.table, "%/");
  if (name.size() <= longest_file_name) return name;
  return fmt::format("{}_{:016x}", cut_to(name, longest_file_name - 17), checksum(name));
}

CsvFolder::CsvFolder(Path folder, Path checkpoint, std::string pipeline)
    : folder_(std::move(folder)), checkpoint_(std::move(checkpoint)), pipeline_(std::move(pipeline)) {
  make_folders(folder_);
  load_checkpoint();
  // A killed predecessor's last renames may be in the page cache only.
  sync_folder(checkpoint_.parent_path());
  for (const Draft& draft : drafts_) {
    if (std::filesystem::is_directory(folder_ / draft.table)) sync_folder(folder_ / draft.table);
  }
  std::erase_if(drafts_, [&](const Draft& draft) { return !std::filesystem::exists(path_of(draft)); });
  rename_drafts();
  for (const std::string& table : list_folder(folder_)) {
    std::error_code unreadable;  // CSV_DIR may hold other people's files and folders.
    for (const auto& entry : std::filesystem::directory_iterator(folder_ / table, unreadable)) {
      if (entry.path().extension() == "." + pipeline_) std::filesystem::remove(entry.path());
    }
  }
}

void CsvFolder::append(const std::string& table, const std::string& header, std::string_view rows) {
  const auto open = open_.find(table);
  Draft& draft = open != open_.end() && drafts_[open->second].header == header ? drafts_[open->second]
                                                                               : start_draft(table, header);
  File file = File::open_to_write(path_of(draft));
  for (const std::string_view bytes :
       {draft.size == 0 ? std::string_view(header) : std::string_view(), rows}) {
    file.write_at(draft.size, bytes);
    draft.size += bytes.size();
    draft_size_ += bytes.size();
  }
}

CsvFolder::Draft& CsvFolder::start_draft(const std::string& table, const std::string& header) {
  uint32_t& last = last_numbers_[table];
  if (visited_.insert(table).second) {
    // Files of an earlier pipeline are never overwritten.
    for (const std::string& name : list_folder(folder_ / table)) {
      const auto number = static_cast<uint32_t>(to_integer(name.substr(0, 8)).value_or(0));
      if (name == file_name(number)) last = std::max(last, number);
    }
  }
  make_folders(folder_ / table);
  open_[table] = drafts_.size();
  drafts_.push_back({table, ++last, header});
  return drafts_.back();
}

void CsvFolder::publish(Scn scn) {
  if (scn == scn_ && drafts_.empty()) return;
  for (const Draft& draft : drafts_) File::open_to_write(path_of(draft)).sync();
  for (const auto& table : open_) sync_folder(folder_ / table.first);
  failpoint("csv_synced");
  scn_ = scn;
  save_checkpoint();
  failpoint("csv_checkpointed");
  rename_drafts();
}

void CsvFolder::rename_drafts() {
  std::set<std::string> tables;
  for (const Draft& draft : drafts_) {
    const Path published = folder_ / draft.table / file_name(draft.number);
    if (std::filesystem::exists(published)) {
      throw Error(Fault::Identity, fmt::format("something else has written {}", published.string()),
                  "move that file away, and give each pipeline a CSV_DIR of its own");
    }
    rename_file(path_of(draft), published);
    failpoint("csv_renamed");
    tables.insert(draft.table);
  }
  for (const std::string& table : tables) sync_folder(folder_ / table);
  drafts_.clear();
  open_.clear();
  draft_size_ = 0;
}

Path CsvFolder::path_of(const Draft& draft) const {
  return folder_ / draft.table / fmt::format(".{:08}.{}", draft.number, pipeline_);
}

void CsvFolder::load_checkpoint() {
  const std::optional<std::string> text = read_file(checkpoint_);
  if (!text) return;
  try {
    const json stored = json::parse(*text);
    require_version(stored.at("version").get<int64_t>(), format_version, checkpoint_.string());
    stored.at("scn").get_to(scn_);
    stored.at("last_numbers").get_to(last_numbers_);
    for (const json& draft : stored.at("drafts"))
      drafts_.push_back({draft.at(0).get<std::string>(), draft.at(1).get<uint32_t>()});
  } catch (const json::exception& error) {
    throw Error(Fault::Damaged, fmt::format("{} is damaged ({})", checkpoint_.string(), error.what()),
                "delete it, and run RELOAD ALL");
  }
}

void CsvFolder::save_checkpoint() const {
  json drafts = json::array();
  for (const Draft& draft : drafts_) drafts.push_back({draft.table, draft.number});
  const json stored = {
      {"version", format_version}, {"scn", scn_}, {"last_numbers", last_numbers_}, {"drafts", drafts}};
  replace_file(checkpoint_, stored.dump() + "\n");
}

}  // namespace adit

#include "config/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "base/checksum.hpp"
#include "base/copied_file.hpp"
#include "base/error.hpp"
#include "change/table_json.hpp"

namespace adit {
namespace {

using nlohmann::json;

constexpr int format_version = 1;

int64_t random_number() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(1)(random);
}

Registry decode(const json& stored) {
  Registry registry;
  stored.at("pipeline").get_to(registry.pipeline);
  stored.at("source").get_to(registry.source);
  stored.at("token").get_to(registry.token);
  stored.at("scope").get_to(registry.scope);
  if (stored.contains("audited")) stored.at("audited").get_to(registry.audited);
  const json& start = stored.at("start");
  registry.start = {start.at("epoch").get<uint32_t>(), start.at("log").get<int64_t>(),
                    start.at("detail").get<std::string>()};
  for (const json& entry : stored.at("tables")) {
    CapturedTable& table = registry.tables.emplace_back();
    entry.at("table").get_to(table.table);
    entry.at("load_requests").get_to(table.load_requests);
    entry.at("whole").get_to(table.whole);
    entry.at("last_name").get_to(table.last_name);
    entry.at("from").get_to(table.from);
    table.marks = entry.value("marks", Marks());
    if (entry.contains("until")) table.until = entry.at("until").get<int64_t>();
  }
  return registry;
}

json encode(const Registry& registry) {
  json tables = json::array();
  for (const CapturedTable& table : registry.tables) {
    tables.push_back({{"table", table.table},
                      {"from", table.from},
                      {"load_requests", table.load_requests},
                      {"whole", table.whole},
                      {"last_name", table.last_name}});
    if (!table.marks.empty()) tables.back()["marks"] = table.marks;
    if (table.until) tables.back()["until"] = *table.until;
  }
  const SourcePosition& start = registry.start;
  return {{"version", format_version},
          {"pipeline", registry.pipeline},
          {"source", registry.source},
          {"token", registry.token},
          {"scope", registry.scope},
          {"audited", registry.audited},
          {"start", {{"epoch", start.epoch}, {"log", start.log}, {"detail", start.detail}}},
          {"tables", std::move(tables)}};
}

bool is_chosen(const std::map<TableName, bool>& choices, const TableName& table) {
  auto found = choices.find(table);
  if (found == choices.end()) found = choices.find({table.schema, ""});
  return found != choices.end() && found->second;
}

/// Moving a pipeline is fine. It is a second user of one identity only while the first is still there.
void check_owner(const json& stored, const Path& ddc_file, const Path& path) {
  const auto elsewhere = [](const Path& recorded, const Path& own) {
    std::error_code absent;
    return std::filesystem::exists(recorded, absent) && !std::filesystem::equivalent(recorded, own, absent);
  };
  const Path original = stored.at("registry_file").get<std::string>();
  if (elsewhere(original, path) &&
      read_file(original).value_or("").find(stored.at("pipeline").get<std::string>()) != std::string::npos) {
    throw Error(Fault::Identity,
                fmt::format("{} is a copy of {}, and two pipelines cannot share one identity",
                            path.parent_path().string(), original.parent_path().string()),
                "delete the copy to start a new pipeline, or the original if the pipeline has moved");
  }
  const Path owner = stored.at("ddc_file").get<std::string>();
  if (elsewhere(owner, ddc_file)) {
    throw Error(Fault::Identity,
                fmt::format("{} belongs to the pipeline {}", path.parent_path().string(), owner.string()),
                "give this DDC file a DATA_DIR of its own, or delete the other file if this one replaces it");
  }
}

void check_side(const json& stored, bool is_far, const Path& path) {
  if (stored.value("received", false) == is_far) return;
  throw Error(
      Fault::Identity,
      is_far ? fmt::format("APPLY_FROM is set, but {} is the DATA_DIR of a mine", path.parent_path().string())
             : fmt::format("APPLY_FROM is not set, but {} was received from a mine",
                           path.parent_path().string()),
      "give mine and the apply that reads from it a DDC file and a DATA_DIR each");
}

std::string checksum_line(std::string_view text) {
  return fmt::format("{:016x}\n", checksum(text));
}

void share(json stored, const Path& path) {
  stored["token"] = 0;
  stored.erase("ddc_file");
  stored.erase("registry_file");
  for (json& table : stored["tables"]) table.erase("marks");
  std::string text = stored.dump() + "\n";
  text += checksum_line(text);
  if (read_file(path) == text) return;
  const int64_t before = written_second(path);
  make_folders(path.parent_path());
  replace_file(path, text);
  date_after(path, before);
}

}  // namespace

std::optional<SharedRegistry> SharedRegistry::parse(std::string text) {
  const std::string_view line = std::string_view(text).substr(0, text.find('\n') + 1);
  if (line.empty() || text.substr(line.size()) != checksum_line(line)) return std::nullopt;
  try {
    const json stored = json::parse(line);
    require_version(stored.at("version").get<int64_t>(), format_version, "mine's registry");
    return SharedRegistry{stored.at("pipeline").get<std::string>(), stored.at("revision").get<uint64_t>(),
                          std::move(text)};
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

const CapturedTable* Registry::find(TableId id) const {
  const size_t index = static_cast<size_t>(id) - 1;
  return index < tables.size() ? &tables[index] : nullptr;
}

const CapturedTable* Registry::latest(const TableName& prepared_as) const {
  const auto found = std::find_if(tables.rbegin(), tables.rend(), [&](const CapturedTable& entry) {
    return entry.table.prepared_as == prepared_as;
  });
  return found == tables.rend() ? nullptr : &*found;
}

bool Registry::continues_another(TableId id) const {
  const TableName& name = find(id)->table.prepared_as;
  return std::ranges::any_of(tables, [&](const CapturedTable& entry) {
    return entry.table.id < id && entry.table.prepared_as == name;
  });
}

bool Registry::captures(uint64_t object) const {
  return object != 0 && std::ranges::any_of(tables, [&](const CapturedTable& entry) {
           return entry.active() && entry.table.object == object;
         });
}

bool Registry::in_scope(const TableName& table) const {
  return is_chosen(scope, table);
}

bool Registry::is_audited(const TableName& table) const {
  return is_chosen(audited, table);
}

bool Registry::is_empty() const {
  return std::ranges::none_of(tables, &CapturedTable::active) &&
         std::ranges::none_of(scope, [](const auto& named) { return named.second; });
}

CapturedTable& Registry::add(Table table, int64_t from, bool load) {
  table.id = static_cast<TableId>(tables.size() + 1);
  if (const CapturedTable* earlier = latest(table.prepared_as); earlier != nullptr && earlier->active()) {
    at(earlier->table.id).until = from;
  }
  if (load) table.state.phase = CaptureState::Phase::AwaitingLoad;
  tables.push_back({std::move(table), from, std::nullopt, load ? 1U : 0U});
  tables.back().last_name = tables.back().table.name;
  return tables.back();
}

void Registry::add_names(NameIndex& names) const {
  for (const CapturedTable& entry : tables) names.add(entry.table.prepared_as);
  for (const auto& named : scope) names.add(named.first);
}

Table Registry::with_current_rules(Table table) const {
  const CapturedTable* entry = find(table.id);
  if (entry == nullptr) return table;
  table.rules = entry->table.rules;
  for (const Exclusion& rule : entry->table.screening.exclusions) {
    // Where the definition has the rule already, today's name of its column may have been another's.
    const bool by_id = std::ranges::count(table.screening.exclusions, rule.name, &Exclusion::name) > 0;
    for (Column& column : table.columns) {
      column.excluded =
          column.excluded ||
          (by_id ? std::ranges::count(rule.columns, column.id, &RuledColumn::id) > 0 : rule.covers(column));
    }
  }
  return table;
}

void Registry::take_rules(const Rules& rules) {
  for (CapturedTable& entry : tables) {
    // An unprepared table has lost its RENAME TO with its PREPARE line, and its backlog still needs it.
    if (rules.prepares(entry.table.prepared_as))
      entry.table.rules = rules.stage_rules(entry.table.prepared_as);
  }
}

RegistryFile::RegistryFile(const Settings& settings)
    : ddc_file_(settings.ddc_file()),
      is_far_(settings.is_far()),
      path_(settings.data_dir() / "pipeline.json") {}

FileLock RegistryFile::lock() const {
  if (is_far_) throw only_applies(ddc_file_);
  return take_lock();
}

FileLock RegistryFile::take_lock() const {
  if (!std::filesystem::is_directory(path_.parent_path())) {
    make_folders(path_.parent_path());
    // The trail holds the source's rows.
    std::filesystem::permissions(path_.parent_path(), std::filesystem::perms::owner_all);
  }
  return FileLock::wait_for(path_.parent_path() / "pipeline.lock");
}

bool RegistryFile::exists() const {
  return std::filesystem::exists(path_);
}

Registry RegistryFile::load() {
  stamp_ = file_stamp(path_);
  const std::optional<std::string> text = read_file(path_);
  if (!text) return {.pipeline = fmt::format("{:016x}", random_number()), .token = random_number()};
  try {
    const json stored = json::parse(*text);
    require_version(stored.at("version").get<int64_t>(), format_version, path_.string());
    check_owner(stored, ddc_file_, path_);
    check_side(stored, is_far_, path_);
    revision_ = stored.value("revision", uint64_t{0});
    return decode(stored);
  } catch (const json::exception& error) {
    throw Error(Fault::Damaged, fmt::format("{} is damaged ({})", path_.string(), error.what()),
                "put a copy back; or delete DATA_DIR, drop what is named adit_… on the source, and start a "
                "new pipeline");
  }
}

void RegistryFile::save(const Registry& registry) {
  json stored = encode(registry);
  stored["ddc_file"] = ddc_file_.string();
  stored["registry_file"] = path_.string();
  if (changed()) {
    const json saved = json::parse(read_file(path_).value_or(""), nullptr, false);
    revision_ = saved.is_object() ? saved.value("revision", revision_) : revision_;
  }
  stored["revision"] = revision_;
  const bool differs = read_file(path_) != stored.dump() + "\n";
  // By the clock, so that it rises also after the file was restored from a backup.
  const auto now = std::chrono::floor<Milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  if (differs) stored["revision"] = revision_ = std::max<uint64_t>(revision_ + 1, now.count());
  // First, since mine's status may ask for this revision as soon as mine can read it.
  if (registry.start.epoch != 0) share(stored, SharedRegistry::path_in(path_.parent_path() / "trail"));
  if (differs) replace_file(path_, stored.dump() + "\n");
  stamp_ = file_stamp(path_);
}

void RegistryFile::receive(const std::string& text) {
  const std::optional<SharedRegistry> shared = SharedRegistry::parse(text);
  if (!shared) throw_malformed("mine's registry was damaged on the way");
  const FileLock lock = take_lock();
  if (exists()) {
    if (const std::string own = load().pipeline; own != shared->pipeline) {
      throw Error(Fault::Identity,
                  fmt::format("APPLY_FROM has the trail of pipeline {}, but {} is of pipeline {}",
                              shared->pipeline, path_.parent_path().string(), own),
                  "check APPLY_FROM; or, to follow the new pipeline, stop apply and delete that folder");
    }
    if (shared->revision <= revision_) return;
  }
  json stored = json::parse(text.substr(0, text.find('\n')));
  stored.update({{"received", true}, {"ddc_file", ddc_file_.string()}, {"registry_file", path_.string()}});
  replace_file(path_, stored.dump() + "\n");
}

}  // namespace adit

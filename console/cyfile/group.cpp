#include "console/cyfile/group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "console/source_view.hpp"
#include "console/sync.hpp"
#include "publish/cyfile_state.hpp"
#include "trail/writer.hpp"

namespace adit::cyfile {
namespace {

/// A DDC file's first line is this, the group's name, a space, and the conf file's name.
constexpr std::string_view ddc_label = "# cyfile group ";

/// A group's name is the same in any letter case.
Path ddc_file_of(const Path& conf_file, const std::string& name) {
  return groups_folder(conf_file) / (upper(name) + ".ddc");
}

bool is_installed(const Settings& settings) {
  return !RegistryFile(settings).load().source.empty();
}

}  // namespace

Path groups_folder(const Path& conf_file) {
  return conf_file.parent_path() / "cyfile.groups";
}

std::optional<KnownGroup> known_group(const Path& conf_file, const std::string& name) {
  const Path path = ddc_file_of(conf_file, name);
  const std::optional<std::string> text = read_file(path);
  if (!text) return std::nullopt;
  const std::string line = text->substr(0, text->find('\n'));
  if (!line.starts_with(ddc_label) || line.size() <= ddc_label.size() + name.size())
    return KnownGroup{name, conf_file.filename(), path};
  return KnownGroup{line.substr(ddc_label.size(), name.size()),
                    line.substr(ddc_label.size() + name.size() + 1), path};
}

std::vector<KnownGroup> known_groups(const Path& conf_file) {
  std::vector<KnownGroup> groups;
  for (const Path file : list_folder(groups_folder(conf_file))) {
    if (file.extension() != ".ddc") continue;
    if (std::optional<KnownGroup> group = known_group(conf_file, file.stem())) groups.push_back(*group);
  }
  return groups;
}

Group::Group(GroupConf conf, const Path& conf_file, const std::optional<std::string>& key)
    : conf_(std::move(conf)),
      known_(known_group(conf_file, conf_.name)),
      session_(ddc_file_of(conf_file, conf_.name), true, Style::Silent) {
  if (known_ && known_->conf_name != conf_file.filename() &&
      std::filesystem::exists(conf_file.parent_path() / known_->conf_name) &&
      is_installed(known_->settings())) {
    throw Error(Fault::Identity,
                fmt::format("a group of this name belongs to {}, in the same folder", known_->conf_name),
                "give this one another name, or remove that file if this one replaces it");
  }
  if (known_) conf_.name = known_->name;  // Its files keep their names, however it is spelled now.
  const Login login = login_of(conf_, conf_file, key);
  session_.memory()["MINE_DATABASE"] = login.url;
  settings_text_ = settings_text(conf_file, login);
}

std::string Group::settings_text(const Path& conf_file, const Login& login) const {
  std::string text = fmt::format("{}{} {}\n# Each start writes this file anew from that one.\n", ddc_label,
                                 conf_.name, conf_file.filename().string());
  const auto set = [&](const char* key, const std::string& value) {
    text += text_of(Assignment{key, value}) + "\n";
  };
  // Counted from the groups' folder, a relative path still holds when the conf file's folder is moved.
  const auto folder = [&](const std::string& path) {
    Settings trial(conf_file);
    trial.set("CSV_DIR", path);
    const Path whole = trial.folder("CSV_DIR");
    return whole.string().starts_with(conf_file.parent_path().string() + "/") ||
                   whole == conf_file.parent_path()
               ? whole.lexically_relative(groups_folder(conf_file))
               : whole;
  };
  set("MINE_DATABASE", login.public_url);
  if (conf_.has("TRANS_FILE_PATH"))
    set("DATA_DIR", folder(conf_.text("TRANS_FILE_PATH")) / fmt::format("cyfile.{}.adit", upper(conf_.name)));
  set("CSV_DIR", folder(conf_.has("DATA_FILE_PATH") ? conf_.text("DATA_FILE_PATH")
                        : known_                    ? known_->settings().folder("CSV_DIR").string()
                                                    : std::filesystem::current_path().string()));
  set("CSV_FORMAT", "CYFILE");
  set("CSV_FILE_SIZE", conf_.text("DATA_FILE_SIZE") + "MB");
  set("CYFILE_NAME", conf_.text("DATA_FILE_PREFIX") + "." + conf_.name);
  set("CYFILE_BEFORE_VALUES", conf_.number("UPDATE_BEFORE_VALUE") == 1 ? "YES" : "NO");
  set("BACKLOG_BATCH_SIZE", fmt::format("{}KB", (conf_.number("READ_LOG_BLOCK_COUNT") + 1) / 2));
  set("POLL_INTERVAL", conf_.text("LOG_CAPTURE_INTERVAL_1") + "ms");
  set("POLL_IDLE_INTERVAL", conf_.text("LOG_CAPTURE_INTERVAL_2") + "ms");
  return text;
}

Config Group::config_with(const std::vector<Selection>& selections) const {
  Config config = DdcFile(session_.ddc_file(), session_.memory(), settings_text_).config();
  config.selections = selections;
  return config;
}

bool Group::is_running() const {
  return known_ && running_process(known_->settings(), mine_process);
}

bool Group::lists(const Subject& table) const {
  return std::ranges::any_of(conf_.tables, [&](const ListedTable& listed) {
    const Subject& own = listed.name;
    return same_ignoring_case(own.table.text, table.table.text) &&
           (own.schema.empty() || table.schema.empty() ||
            same_ignoring_case(own.schema.text, table.schema.text));
  });
}

std::vector<Selection> Group::selections() const {
  const SourceView view(config_with({}));
  std::vector<Selection> lines;
  std::set<TableName> seen;
  for (ListedTable table : conf_.tables) {
    const TableName name = view.resolve(table.name);
    if (!seen.insert(name).second)
      throw Error(Fault::BadRule, name.text() + " is listed twice in this group", "remove one");
    const SourceTable* found = view.find(name);
    if (found != nullptr && !found->obstacle.empty()) throw refusal_of(*found);
    lines.push_back({.subject = {{name.schema, true}, {name.table, true}},
                     .no_ddl = table.no_ddl || conf_.number("NODDL") == 1});
  }
  return lines;
}

std::vector<TableName> Group::tables_to_reset(const Reset& reset) const {
  std::vector<TableName> tables;
  if (reset.tables.empty()) return tables;
  const SourceView view(config_with({}));
  std::map<TableName, TableName> listed_as;
  for (ListedTable table : conf_.tables) {
    const TableName listed = view.names.require(table.name, "in the source");
    listed_as[view.resolve(table.name)] = listed;
  }
  for (Subject subject : reset.tables) {
    if (!lists(subject)) continue;
    const TableName name = view.resolve(subject);
    const auto listed = listed_as.find(name);
    if (listed == listed_as.end())
      throw Error(Fault::UnknownTable, name.text() + " is not in this group",
                  "name it as CAPTURE_TABLE does");
    const SourceTable* found = view.find(name);
    if (found == nullptr || found->name != listed->second) {
      throw Error(
          Fault::UnknownTable,
          name.text() + (found == nullptr ? " is no longer in the source" : " is now " + found->name.text()),
          "change CAPTURE_TABLE to match");
    }
    tables.push_back(name);
  }
  return tables;
}

/// A group that has lost its state would start from now, and leave a gap in its files that nothing shows.
void Group::check_state(const Reset& reset) const {
  const Settings settings = config_with({}).settings;
  if (RegistryFile(settings).exists()) {
    if (!reset.all && !is_installed(settings) && RegistryFile(settings).load().start.epoch > 0)
      log::warn("the group was unprepared, so its files lack what has changed since then");
    return;
  }
  if (known_ && is_installed(known_->settings())) {
    throw Error(Fault::BadSetting,
                "TRANS_FILE_PATH has changed, and the group's position is in the old place",
                fmt::format("stop the group and move {} to {}", known_->settings().data_dir().string(),
                            settings.data_dir().string()));
  }
  const Path control = cyfile_names(settings).control();
  if (!std::filesystem::exists(control)) return;
  if (reset.all) {
    return log::warn(
        "the group has lost its state, and is installed anew. Unless it was unprepared, the source still "
        "keeps "
        "changes for the earlier one: drop there the slot, publication and schema, or the journal and "
        "triggers, "
        "that are named adit_… and belong to no pipeline");
  }
  throw Error(Fault::Gap,
              fmt::format("{} exists, but the position that goes with it, in {}, does not", control.string(),
                          settings.data_dir().string()),
              "put that folder back");
}

void Group::prepare(const Reset& reset) {
  check_state(reset);
  selections();
  const std::vector<TableName> tables = tables_to_reset(reset);
  if (known_) shut_down(known_->settings(), mine_process);
  if (!reset.all) let_go(tables);
  std::string text = settings_text_;
  for (const Selection& selection : selections()) text.append(text_of(selection)).append("\n");
  replace_file(session_.ddc_file(), text);
  if (reset.all) start_afresh();
  prepare_for_mine(session_);
}

/// Ends the capture of those tables, leaving out whatever of them mine has not read yet.
void Group::let_go(const std::vector<TableName>& reset) {
  if (reset.empty()) return;
  const Config config = config_with({});
  RegistryFile registry_file(config.settings);
  if (!registry_file.exists()) return;
  const std::unique_ptr<Source> source = open_source(config.settings.source());
  const FileLock lock = registry_file.lock();
  for (const TableName& table : reset) {
    Registry registry = reconcile(config, *source, registry_file, {.scope = table});
    for (CapturedTable& entry : registry.tables) {
      if (entry.table.prepared_as == table) entry.until = 0;
    }
    registry_file.save(registry);
  }
}

void Group::start_afresh() {
  const Config config = session_.config();
  const Settings& settings = config.settings;
  RegistryFile registry_file(settings);
  const FileLock lock = registry_file.lock();
  Registry registry = registry_file.load();
  const trail::Folder folder(settings.data_dir(), registry.pipeline);
  // Commit SCNs go on rising, even if only the data files are left to say how far they got.
  Scn floor = std::max(trail::known_progress(folder.mine_status()).commit_scn,
                       last_commit_in(cyfile_names(settings)));
  try {
    const CyfileState state = CyfileState::load(settings);
    state.catch_up_control();
    floor = std::max(floor, state.scn);
  } catch (const Error& error) {
    if (error.fault() != Fault::Damaged) throw;
  }
  registry.scope.clear();  // Or its tables would be left for mine to take in, with a load.
  registry_file.save(registry);
  reconcile(config, *open_source(settings.source()), registry_file, {.restart_above = floor});
  std::filesystem::remove_all(folder.root());
  trail::Writer(folder, settings.size("TRAIL_FILE_SIZE")).restart_above(floor);
  // Without it, the writer goes on from the control file, in a new data file.
  std::filesystem::remove(CyfileState::path(settings));
}

void Group::start() {
  start_daemon(session_.config().settings, mine_as_process(session_, MineJob::Until::Stopped));
}

void Group::unprepare() {
  if (known_) session_.perform("UNPREPARE ALL");
}

}  // namespace adit::cyfile

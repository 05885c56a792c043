#include "console/cyfile/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/cyfile/options.hpp"
#include "console/cyfile/reports.hpp"
#include "console/process.hpp"
#include "console/secrets.hpp"

namespace adit::cyfile {
namespace {

/// Keeps the pipeline's own remarks, which speak of commands that a group's user does not type, off the
/// terminal. Its warnings get the group's name.
class GroupListener : log::Listener {
 public:
  explicit GroupListener(std::string group) : group_(std::move(group)), outer_(log::listen(this)) {}
  GroupListener(const GroupListener&) = delete;
  GroupListener& operator=(const GroupListener&) = delete;
  ~GroupListener() override { log::listen(outer_); }

  void say(const std::string& message) const { outer_->hear(false, fmt::format("[{}] {}", group_, message)); }

 private:
  void hear(bool warning, const std::string& message) override {
    if (warning) outer_->hear(true, fmt::format("[{}] {}", group_, message));
    // What is done to the source is always told.
    if (!warning && !message.starts_with(mine_process) && !message.starts_with("Nothing is prepared"))
      say(replace_all(message, "UNPREPARE ALL", "adit cyfile --unprepare"));
  }

  std::string group_;
  log::Listener* outer_;
};

class Invocation {
 public:
  Invocation(const Options& options, Report& report) : options_(options), report_(report) {}

  void run() {
    switch (options_.task) {
      case Options::Task::Help: report_.print(usage); break;
      case Options::Task::Encrypt: encrypt(); break;
      case Options::Task::Status: show_status(report_, chosen_known()); break;
      case Options::Task::Info: info(); break;
      case Options::Task::Stop: stop(); break;
      case Options::Task::Unprepare: unprepare(); break;
      case Options::Task::Start:
      case Options::Task::Reset: start_or_reset(); break;
    }
    if (failure_) throw Error(*failure_);
  }

 private:
  void encrypt() {
    const std::string value = encrypt_password(options_.password.value(), options_.key.value());
    report_.put("encrypted", value);
    report_.print(value + "\n");
  }

  /// One group's failure keeps no other from its turn. The first is the command's.
  void attempt(const std::string& group, const std::function<void(const GroupListener&)>& work) {
    pause_or_give_up({});
    try {
      work(GroupListener(group));
    } catch (const std::exception& failure) {
      const Error error = group_error(Error::from(failure), group);
      if (failure_) log::warn(error.what());
      if (!failure_) failure_ = error;
    }
  }

  bool is_chosen(const std::string& name) const {
    return !options_.group || same_ignoring_case(*options_.group, name);
  }

  std::vector<GroupConf> all_confs() const {
    std::vector<GroupConf> confs = read_conf(options_.conf_file);
    const auto has_password = [](const GroupConf& conf) {
      return conf.has("USER_PW") || holds_password(conf.text("DSN"));
    };
    if (std::ranges::any_of(confs, has_password)) protect_password_file(options_.conf_file);
    return confs;
  }

  std::vector<GroupConf> chosen_among(std::vector<GroupConf> confs) const {
    std::vector<std::string> names;
    names.reserve(confs.size());
    for (const GroupConf& conf : confs) names.push_back(conf.name);
    std::erase_if(confs, [&](const GroupConf& conf) { return !is_chosen(conf.name); });
    if (!confs.empty()) return confs;
    const std::string wanted = options_.group.value_or("");
    throw Error(Fault::NotConfigured,
                fmt::format("there is no group {} in {}", wanted, options_.conf_file.string()),
                suggestion(wanted, names) + "use one of " + join(names, ", "));
  }

  /// The conf file is read only to tell a mistake from a group that has never run, so that a broken one keeps
  /// nothing from being stopped.
  std::vector<KnownGroup> chosen_known() const {
    std::vector<KnownGroup> groups = known_groups(options_.conf_file);
    std::erase_if(groups, [&](const KnownGroup& group) {
      return !is_chosen(group.name) ||
             (options_.names_conf && !options_.group && group.conf_name != options_.conf_file.filename());
    });
    if (groups.empty()) chosen_among(all_confs());
    return groups;
  }

  void info() {
    const std::vector<KnownGroup> groups = chosen_known();
    report_.put("groups", Json::array());
    if (groups.empty())
      report_.print(options_.group ? "It has never been started.\n" : "No group has been started.\n");
    for (const KnownGroup& group : groups)
      attempt(group.name, [&](const GroupListener&) { show_info(report_, group); });
  }

  void stop() {
    bool any = false;
    for (const KnownGroup& group : chosen_known()) {
      attempt(group.name, [&](const GroupListener& listener) {
        if (!shut_down(group.settings(), mine_process)) return;
        listener.say("Stop done.");
        any = true;
      });
    }
    if (!any && !failure_) log::info(options_.group ? "It is not running." : "No group is running.");
  }

  FileLock lock_groups() const {
    make_folders(groups_folder(options_.conf_file));
    return FileLock::wait_for(groups_folder(options_.conf_file) / "groups.lock");
  }

  /// Those of this conf file that it no longer has, and whose capture is still installed.
  std::vector<KnownGroup> abandoned(const std::vector<GroupConf>& confs) const {
    std::vector<KnownGroup> groups = known_groups(options_.conf_file);
    std::erase_if(groups, [&](const KnownGroup& group) {
      const auto is_its = [&](const GroupConf& conf) { return same_ignoring_case(conf.name, group.name); };
      return group.conf_name != options_.conf_file.filename() || std::ranges::any_of(confs, is_its) ||
             RegistryFile(group.settings()).load().source.empty();
    });
    return groups;
  }

  /// A mistake in any of them keeps all from being touched.
  std::list<Group> checked_groups(const std::vector<GroupConf>& confs) const {
    std::list<Group> groups;
    for (const GroupConf& conf : chosen_among(confs)) {
      try {
        groups.emplace_back(conf, options_.conf_file, options_.key);
      } catch (const Error& error) {
        throw group_error(error, conf.name);
      }
    }
    for (const KnownGroup& group : abandoned(confs)) {
      log::warn(
          fmt::format("the group {0} is no longer in {1}, but its source still keeps changes for it; put it "
                      "back, and run adit cyfile --unprepare --group {0}",
                      group.name, group.conf_name));
    }
    return groups;
  }

  void unprepare() {
    const std::vector<GroupConf> confs = all_confs();
    const FileLock lock = lock_groups();
    for (Group& group : checked_groups(confs)) {
      attempt(group.name(), [&](const GroupListener& listener) {
        group.unprepare();
        listener.say("Unprepare done.");
      });
    }
  }

  Reset wanted_reset(const std::list<Group>& groups) const {
    if (!options_.reset) return {};
    if (same_ignoring_case(trim(*options_.reset), "all")) return {.all = true};
    Reset reset{.tables = parse_table_names(*options_.reset)};
    for (const Subject& table : reset.tables) {
      if (std::ranges::any_of(groups, [&](const Group& group) { return group.lists(table); })) continue;
      throw Error(Fault::UnknownTable,
                  fmt::format("{} is not in {}", table.text(), options_.group.value_or("any group")),
                  "name it as CAPTURE_TABLE does");
    }
    return reset;
  }

  void start_or_reset() {
    const std::vector<GroupConf> confs = all_confs();
    const FileLock lock = lock_groups();
    std::list<Group> groups = checked_groups(confs);
    const Reset reset = wanted_reset(groups);
    const bool starts = options_.task == Options::Task::Start;
    bool any = false;
    for (Group& group : groups) {
      const bool running = group.is_running();
      const bool resets = reset.all || std::ranges::any_of(reset.tables, [&](const Subject& table) {
                            return group.lists(table);
                          });
      if (!resets && (running || !starts)) continue;
      any = true;
      attempt(group.name(), [&](const GroupListener& listener) {
        group.prepare(reset);
        if (resets) listener.say("Reset done.");
        if (!starts && !running) return;
        group.start();
        listener.say("Startup done.");
      });
    }
    if (any) return;
    throw Error(
        Fault::Process,
        groups.size() == 1 ? groups.front().name() + " is already running" : "every group is already running",
        "stop it first, to take up a changed cyfile.conf");
  }

  const Options& options_;
  Report& report_;
  std::optional<Error> failure_;
};

}  // namespace

int run_command(int count, char** arguments, Style style) {
  const Options options = parse_options(count, arguments);
  Report report(std::max(style, options.silent ? Style::Silent : Style::Text));
  stop_on_signals();
  try {
    report.put("command", "cyfile");
    Invocation(options, report).run();
  } catch (const std::exception& failure) {
    const Error error = Error::from(failure);
    return report.finish(&error);
  }
  return report.finish(nullptr);
}

}  // namespace adit::cyfile

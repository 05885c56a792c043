#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "config/registry.hpp"
#include "console/commands.hpp"
#include "console/process.hpp"
#include "console/wizard/steps.hpp"

namespace adit::wizard {
namespace {

/// `path`, or if that exists, the first name with -2, -3 and so on in it that does not.
Path free_name(const Path& path) {
  Path name = path;
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(name)); ++number)
    name =
        path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
  return name;
}

/// As a person in the working folder would name it.
std::string shown_path(const Path& path) {
  const Path relative = path.lexically_relative(std::filesystem::current_path());
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

std::string shell_word(const std::string& text) {
  const bool plain =
      lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_./-") == std::string::npos;
  return plain ? text : "'" + replace_all(text, "'", "'\\''") + "'";
}

/// Throws if replacing the file would orphan a slot or triggers on some source.
void require_unused(const Path& path) {
  for (const Settings& settings : {DdcFile(path).config().settings, Settings(path)}) {
    if (RegistryFile(settings).load().source.empty() && running_processes(settings).empty()) continue;
    throw refusal(shown_path(path) + " is a pipeline that is running, or installed on its source",
                  "name another file, or first run SHUTDOWN ALL and UNPREPARE ALL on that one");
  }
}

class Wizard {
 public:
  explicit Wizard(Session& session) : session_(session), interview_(session) {}

  void run() {
    interview_.say(
        "This sets up a pipeline in four steps. Enter takes the default in [brackets]. Nothing is\n"
        "written or changed before the summary, so Ctrl-C leaves no trace.\n");
    ask_file();
    interview_.say("\nStep 1 of 4: databases");
    ask_databases(interview_, draft_);
    if (draft_.is_mesh) return set_up_mesh();
    if (only_applies()) {
      interview_.say(
          "\nSteps 2 and 3 are for mine's machine: the tables and their rules come with the trail.");
    } else {
      interview_.say("\nStep 2 of 4: from source to target");
      ask_pair();
      interview_.say("\nStep 3 of 4: tables");
      ask_tables(interview_, draft_);
    }
    interview_.say(fmt::format("\nStep 4 of 4: summary\n\n{}", draft_.text(true)));
    session_.report().put("ddc_file", nullptr);
    session_.report().put("started", false);
    if (!interview_.confirm(fmt::format("Write this to {}?", shown_path(draft_.path)), true))
      return log::info("Nothing is written.");
    write_files();
    offer_start();
  }

 private:
  bool only_applies() const { return draft_.settings.contains("APPLY_FROM"); }

  void ask_file() {
    interview_.ask(
        "DDC file to write", shown_path(free_name(session_.ddc_file())), [&](const std::string& answer) {
          const Path path = std::filesystem::absolute(Words::unquote(answer)).lexically_normal();
          if (!std::filesystem::is_directory(path.parent_path()) || std::filesystem::is_directory(path))
            throw refusal(shown_path(path) + " is a folder, or lies in none that exists", "name a file");
          if (::access(path.parent_path().c_str(), W_OK) != 0)
            throw_file_error("write in", path.parent_path());
          require_unused(path);
          if (std::filesystem::exists(path) &&
              !interview_.confirm("It exists. Replace it, keeping the old one beside it?", false))
            throw refusal(shown_path(path) + " stays as it is", "name another file");
          draft_.path = path;
        });
  }

  void set_up_mesh() {
    const std::vector<MeshFile> files = ask_mesh(interview_, draft_.path);
    interview_.say(fmt::format("\nThe file of {}; the others are alike.\n\n{}", files.front().node,
                               files.front().masked));
    session_.report().put("started", false);
    if (!interview_.confirm(fmt::format("Write {} such files?", files.size()), true))
      return log::info("Nothing is written.");
    std::vector<Path> paths;
    std::string steps =
        "Next steps. Each file may also go to its own node's machine before it is first started.\n\n";
    for (const MeshFile& file : files) {
      const Path& path = paths.emplace_back(free_name(
          draft_.path.parent_path() / fmt::format("{}-{}.ddc", draft_.path.stem().string(), file.node)));
      replace_file(path, file.text, file.text != file.masked);
      log::info(fmt::format("Wrote {}.", shown_path(path)));
      steps += fmt::format("  adit --ddcfile {} --daemon START ALL\n", shell_word(shown_path(path)));
    }
    session_.report().put("ddc_files", std::vector<std::string>(paths.begin(), paths.end()));
    interview_.say(fmt::format(
        "\n{}  adit --ddcfile {} LIST STATUS\n\nLet the applications write once every node has been started.",
        steps, shell_word(shown_path(paths.front()))));
    const auto on_each_node = [&](const std::function<void()>& step) {
      for (const Path& path : paths) {
        session_.use(path);
        step();
      }
      session_.use(paths.front());
    };
    on_each_node([this] { check_health(); });
    if (interview_.confirm("Make every node ready, and start them all here, in the background?", true))
      on_each_node([this] { start_all(); });
  }

  void ask_pair() {
    draft_.no_ddl =
        !interview_.confirm("Follow schema changes? If not, a table stops when its columns change", true);
    draft_.load =
        !draft_.settings.contains("MINE_DICTIONARY") &&
        interview_.choose("Start from now, or first load the rows that exist?", {"now", "load"}) == "load";
    if (!draft_.settings.contains("APPLY_DATABASE")) return;
    interview_.say(
        "Apply creates missing stage tables itself. Their DDL can also be written to a file, or run at "
        "once.");
    ddl_ = interview_.choose("The target's DDL", {"neither", "file", "run"});
  }

  void write_files() {
    const Path& path = draft_.path;
    const std::string text = draft_.text(false);
    require_unused(path);
    if (std::filesystem::exists(path)) {
      const Path old = free_name(path.string() + ".old");
      rename_file(path, old);
      log::info(fmt::format("The old file is now {}.", shown_path(old)));
    }
    replace_file(path, text, text != draft_.text(true));
    log::info(fmt::format("Wrote {}.", shown_path(path)));
    session_.report().put("ddc_file", path.string());
    if (path != session_.ddc_file()) log::info("This console now works on that file.");
    session_.use(path);
    if (!draft_.far_settings.empty()) write_far_file();

    const Path steps = free_name(path.parent_path() / (path.stem().string() + "-next-steps.txt"));
    replace_file(steps, next_steps());
    log::info(fmt::format("Wrote {}:\n\n{}", shown_path(steps), next_steps()));
    if (ddl_ == "file")
      session_.perform(fmt::format("DDL CREATE FILE {} ALL",
                                   free_name(path.parent_path() / "APPLY.sql").filename().string()));
  }

  void write_far_file() {
    const std::string& host = draft_.far_host;
    const bool over_https = !host.empty();
    const std::string stem = draft_.path.stem();
    far_file_ = free_name(draft_.path.parent_path() / (stem + "-apply.ddc"));
    std::map<std::string, std::string> lines = draft_.far_settings;
    if (over_https) {
      for (const char* ending : {".crt", ".key"}) {
        const Path old = draft_.path.parent_path() / (stem + ending);
        if (std::filesystem::exists(old)) rename_file(old, free_name(old.string() + ".old"));
      }
      session_.perform("CREATE CERTIFICATE FOR " + host);
      for (const char* key : {"NETWORK_CERTIFICATE", "NETWORK_TOKEN"})
        lines[key] = session_.config().settings.text(key);
    }
    std::string text =
        "# The other machine's side of an Adit pipeline. Tables and their rules come with the trail.\n";
    for (const auto& [key, value] : lines) text.append(text_of(Assignment{key, value})).append("\n");
    replace_file(far_file_, text, true);
    session_.report().put("apply_ddc_file", far_file_.string());
    log::info(fmt::format("Wrote {}, for the other machine.", shown_path(far_file_)));
  }

  std::string steps_on_far_machine() const {
    const std::string name = shell_word(far_file_.filename());
    const std::string copying =
        draft_.far_host.empty()
            ? fmt::format(
                  "Copy {0} to the other machine. Mount this side's trail there as\n{1}, or keep copying it "
                  "there, "
                  "and its t_status back. The trail is\n{2}/trail.",
                  name, draft_.far_settings.at("APPLY_FROM"), session_.config().settings.data_dir().string())
            : fmt::format("Copy {}, which holds the token, and {} into one folder of the other machine.",
                          name, shell_word(draft_.path.stem().string() + ".crt"));
    return fmt::format(
        "\n{0}\nThen, there:\n\n  adit --ddcfile {1} HEALTHCHECK\n  adit --ddcfile {1} --daemon START "
        "APPLY\n",
        copying, name);
  }

  std::string next_steps() const {
    const std::string name = draft_.path.filename();
    const std::string adit = name == "adit.ddc" ? "adit" : "adit --ddcfile " + shell_word(name);
    std::string text = fmt::format("Next steps, in {}\n\n", draft_.path.parent_path().string());
    if (only_applies()) {
      return text +
             fmt::format(
                 "  {0} HEALTHCHECK\n  {0} --daemon START APPLY\n  {0} LIST STATUS\n  {0} SHUTDOWN APPLY\n",
                 adit);
    }
    for (const auto& [command, purpose] :
         {std::pair{"HEALTHCHECK", "checks settings and rights, and later the running pipeline"},
          {"--daemon START ALL", "makes the source ready, and keeps its changes flowing"},
          {"SYNC", "or this: catches up once, and exits"},
          {"LIST PROGRESS", "counts each table's changes"},
          {"SHUTDOWN ALL", "stops; the source keeps its log for Adit meanwhile"},
          {"UNPREPARE ALL", "removes all that Adit installed on the source"}})
      text += fmt::format("  {} {:<19} # {}\n", adit, command, purpose);
    return text + "\nChanges are captured from the first START or SYNC on.\n" +
           (far_file_.empty() ? "" : steps_on_far_machine());
  }

  void check_health() {
    try {
      session_.perform("HEALTHCHECK");
    } catch (const Error& error) {
      if (error.fault() != Fault::Unhealthy) throw;
      throw Error(Fault::Unhealthy,
                  "the DDC file is written, but the pipeline cannot start yet: " + error.cause(),
                  "mend that, then follow the next steps");
    }
  }

  void offer_start() {
    check_health();
    if (ddl_ == "run") session_.perform("DDL CREATE RUN ALL");
    if (!interview_.confirm(only_applies() ? "Start apply in the background?"
                            : far_file_.empty()
                                ? "Make the source ready, and start mine and apply in the background?"
                                : "Make the source ready, and start mine in the background?",
                            true))
      return;
    start_all();
  }

  void start_all() {
    const bool background = session_.background();
    session_.set_background(true);
    session_.perform("START ALL");
    session_.set_background(background);
    session_.report().put("started", true);
  }

  Session& session_;
  Interview interview_;
  Draft draft_;
  std::string ddl_;
  Path far_file_;
};

}  // namespace
}  // namespace adit::wizard

namespace adit {

std::vector<Command> wizard_commands() {
  return {
      {"SETUP WIZARD", "",
       "Sets up a pipeline by asking questions. It tries each database and rule at once, writes a commented "
       "DDC file and the next steps, and offers to start. In a script, the lines that follow are its "
       "answers.",
       [](Words&) -> Action { return {[](Session& session) { wizard::Wizard(session).run(); }}; }}};
}

}  // namespace adit

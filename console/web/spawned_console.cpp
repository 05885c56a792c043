#include "console/web/spawned_console.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/directives.hpp"
#include "console/status.hpp"

namespace adit::web {
namespace {

constexpr int output_tick_ms = 100;
/// For an interrupted command to undo its work.
constexpr Milliseconds console_grace{2000};

/// A console with a script for its input. It does not outlive this object.
class ConsoleProcess {
 public:
  ConsoleProcess(const Path& ddc_file, const std::string& script) {
    // Not in the arguments, which every user can see.
    const Descriptor input(::memfd_create("script", MFD_CLOEXEC));
    std::array<int, 2> ends{};
    if (::pwrite(input.number(), script.data(), script.size(), 0) != std::ssize(script) ||
        ::pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw_file_error("start a console for", ddc_file);
    }
    output_ = Descriptor(ends[0]);
    const Descriptor writing(ends[1]);
    posix_spawn_file_actions_t files;
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawn_file_actions_adddup2(&files, input.number(), STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&files, writing.number(), STDOUT_FILENO);
    ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    const std::array<const char*, 5> words = {"adit", "--json", "--ddcfile", ddc_file.c_str(), nullptr};
    // That path is this very program, even after an upgrade has replaced its file.
    errno =
        ::posix_spawn(&pid_, "/proc/self/exe", &files, nullptr, const_cast<char**>(words.data()), environ);
    ::posix_spawn_file_actions_destroy(&files);
    if (errno != 0) throw_file_error("start a console for", ddc_file);
  }

  ConsoleProcess(const ConsoleProcess&) = delete;
  ConsoleProcess& operator=(const ConsoleProcess&) = delete;

  ~ConsoleProcess() {
    if (!ended_) ::kill(pid_, SIGTERM);
    if (!read_to_end(console_grace, {})) ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  bool read_to_end(Milliseconds patience, const std::stop_token& stop) {
    for (Interval limit(patience); !ended_ && !limit.due() && !stop.stop_requested();) {
      pollfd watched{output_.number(), POLLIN, 0};
      if (::poll(&watched, 1, output_tick_ms) <= 0) continue;
      std::array<char, 65536> bytes{};
      const ssize_t size = ::read(output_.number(), bytes.data(), bytes.size());
      ended_ = size <= 0;
      if (!ended_) text_.append(bytes.data(), size);
    }
    return ended_;
  }

  const std::string& text() const { return text_; }

 private:
  pid_t pid_ = 0;
  Descriptor output_;
  std::string text_;
  bool ended_ = false;
};

/// The console must mean the same databases and folders as mine. MEMORY_SET of any other setting would be
/// passed on to the running processes.
std::vector<std::string> memory_lines(const Overrides& memory) {
  std::vector<std::string> lines;
  for (const auto& [key, value] : memory) {
    const Setting::Type type = setting_of(key).type;
    if (type == Setting::Type::Database || type == Setting::Type::Folder)
      lines.push_back("MEMORY_" + text_of(Assignment{key, value}));
  }
  return lines;
}

/// Nobody has seen the script that it counts in.
void drop_line_number(std::string& cause) {
  if (cause.starts_with("line ")) cause.erase(0, cause.find(": ") + 2);
}

}  // namespace

Json run_in_console(const Site& site, const std::vector<std::string>& lines, Milliseconds patience,
                    const std::stop_token& stop) {
  ConsoleProcess console(site.settings().ddc_file(),
                         join(memory_lines(site.memory()), "\n") + "\n" + join(lines, "\n") + "\n");
  if (!console.read_to_end(patience, stop)) {
    throw Error(Fault::Busy,
                "a command was interrupted, since it had not ended after " + duration_text(patience),
                "check that the databases answer, or run it in the console");
  }
  Json documents = Json::array();
  for (const std::string& line : split_lines(console.text())) {
    Json document = Json::parse(line, nullptr, false);
    if (!document.is_object()) break;
    if (document.contains("error")) drop_line_number(document["error"]["cause"].get_ref<std::string&>());
    if (!document.value("ok", false) || document.value("command", "") != "MEMORY_SET")
      documents.push_back(std::move(document));
  }
  if (documents.size() < lines.size() && (documents.empty() || documents.back().value("ok", false)))
    throw Error(Fault::Process, "the console was killed before it had run every command", "try again");
  return documents;
}

}  // namespace adit::web

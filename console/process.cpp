#include "console/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "base/nats.hpp"
#include "base/text.hpp"
#include "console/lifetime.hpp"

namespace adit {
namespace {

constexpr Milliseconds helper_patience{30'000};

// A child tells its parent `up_news` once, and at its end `done_news`, or `failure_news` with the error.
constexpr char up_news = 'U';
constexpr char done_news = 'D';
constexpr char failure_news = 'F';

/// The lock file of the process that this is, if it is one. It must never be opened again.
Path own_lock_file;

Error already_running(const Settings& settings, const std::string& name) {
  return {Fault::Process,
          fmt::format("{} is already running for this pipeline, as process {}", name,
                      running_process(settings, name).value_or(0)),
          fmt::format("use that one, or stop it with SHUTDOWN {}", name)};
}

void tell(int descriptor, const std::string& news) {
  // A parent that is gone has no use for it.
  [[maybe_unused]] const ssize_t written = ::write(descriptor, news.data(), news.size());
}

void leave_terminal() {
  const Descriptor nothing(::open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing.number(), stream);
}

[[noreturn]] void run_child(const Settings& settings, const Process& process, Child::Mode mode, int parent,
                            int news) {
  if (mode == Child::Mode::Daemon) {
    if (::setsid() < 0 || ::fork() != 0) ::_exit(0);
  } else if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent) {
    ::_exit(1);
  }
  stop_on_signals();
  const Supervision supervision{[&] {
                                  if (mode == Child::Mode::Daemon) leave_terminal();
                                  tell(news, {up_news});
                                },
                                mode == Child::Mode::Helper ? std::optional(helper_patience) : std::nullopt};
  std::string last(1, done_news);
  try {
    become(settings, process, supervision, mode == Child::Mode::Foreground);
  } catch (const std::exception& failure) {
    const Error error = Error::from(failure);
    last = failure_news;
    put_varint(last, static_cast<int>(error.fault()));
    put_sized(last, error.cause());
    put_sized(last, error.cure());
  }
  tell(news, last);
  // The console's buffers and destructors are not this process's to run.
  ::_exit(last[0] == done_news ? 0 : 1);
}

}  // namespace

Path status_file(const trail::Folder& folder, const std::string& name) {
  return name == mine_process ? folder.mine_status() : folder.reader_status(name);
}

bool trail_is_full(const Settings& settings, const trail::Folder& folder) {
  return folder.backlog_size() > settings.size("TRAIL_MAX_SIZE");
}

std::optional<int> running_process(const Settings& settings, const std::string& name) {
  const Path path = run_file(settings, name, ".lock");
  return path == own_lock_file ? ::getpid() : FileLock::holder(path);
}

std::vector<std::string> running_processes(const Settings& settings) {
  std::vector<std::string> names;
  for (const std::string& file : list_folder(settings.data_dir() / "run")) {
    if (Path(file).extension() == ".lock" && running_process(settings, Path(file).stem()))
      names.push_back(Path(file).stem());
  }
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return name == mine_process; });
  return names;
}

std::vector<std::string> known_processes(const Settings& settings) {
  std::vector<std::string> names = settings.applies();
  if (!settings.is_far()) names.insert(names.begin(), mine_process);
  for (const std::string& name : running_processes(settings)) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

void require_stopped(const Settings& settings, const std::string& name) {
  if (running_process(settings, name)) throw already_running(settings, name);
}

bool shut_down(const Settings& settings, const std::string& name) {
  const std::optional<int> pid = running_process(settings, name);
  if (!pid) return false;
  if (*pid == 0 || (::kill(*pid, SIGTERM) != 0 && errno != ESRCH)) {
    throw Error(Fault::Process, name + " belongs to another user, container or machine", "stop it there");
  }
  while (running_process(settings, name) == pid) pause_or_give_up(Milliseconds(10));
  log::info(fmt::format("{} has stopped.", name));
  return true;
}

void become(const Settings& settings, const Process& process, const Supervision& supervision, bool chatty) {
  make_folders(settings.data_dir() / "run");
  const std::optional<FileLock> lock = FileLock::try_for(run_file(settings, process.name, ".lock"));
  if (!lock) throw already_running(settings, process.name);
  own_lock_file = run_file(settings, process.name, ".lock");
  record_failure(settings, process.name, nullptr);
  record_start(settings, process.name, !supervision.patience);
  log::to_file(settings.data_dir() / "log" / (lower(process.name) + ".log"), process.name, chatty,
               log_options(settings, process.name));
  try {
    Lifetime(settings, process, supervision).run();
  } catch (const std::exception& failure) {
    const Error error = Error::from(failure);
    log::fatal(error.what());
    record_failure(settings, process.name, &error);
    throw;
  }
  log::info("stopped");
}

void start_daemon(const Settings& settings, const Process& process) {
  Child child(settings, process, Child::Mode::Daemon);
  while (!child.up() && !child.ended()) {
    child.poll(Milliseconds(100));
    pause_or_give_up({});
  }
  if (child.failure()) throw Error(*child.failure());
  log::info(fmt::format("{} is running, as process {}. Its log is in {}.", process.name,
                        running_process(settings, process.name).value_or(0),
                        (settings.data_dir() / "log").string()));
}

Child::Child(const Settings& settings, const Process& process, Mode mode) : name_(process.name) {
  int ends[2] = {};
  if (::pipe2(ends, O_CLOEXEC) != 0) throw_file_error("make a pipe for", name_);
  news_ = Descriptor(ends[0]);
  const Descriptor writing(ends[1]);
  std::fflush(nullptr);
  nats::release_library();
  const int parent = ::getpid();
  // Until the child has a stop event of its own, a signal to it would wake the parent instead.
  sigset_t stops;
  sigset_t before;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  ::sigprocmask(SIG_BLOCK, &stops, &before);
  pid_ = ::fork();
  if (pid_ == 0) {
    news_ = Descriptor();
    run_child(settings, process, mode, parent, writing.number());
  }
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
  if (pid_ < 0) throw_file_error("start", name_);
  if (mode == Mode::Daemon) ::waitpid(std::exchange(pid_, 0), nullptr, 0);
}

Child::~Child() {
  if (pid_ <= 0) return;
  ::kill(pid_, SIGTERM);
  ::waitpid(pid_, nullptr, 0);
}

void Child::poll(Milliseconds timeout) {
  while (!ended_ && wait_readable(news_.number(), std::exchange(timeout, {}))) {
    char bytes[4096];
    const ssize_t size = ::read(news_.number(), bytes, sizeof bytes);
    if (size <= 0) return finish();
    received_.append(bytes, size);
    up_ = received_[0] == up_news;
  }
}

void Child::finish() {
  ended_ = true;
  if (pid_ > 0) ::waitpid(std::exchange(pid_, 0), nullptr, 0);
  Cursor last(std::string_view(received_).substr(up_ ? 1 : 0));
  if (last.done()) {
    failure_.emplace(Fault::Process, name_ + " was killed", "start it again; nothing is lost");
  } else if (last.get<char>() == failure_news) {
    failure_ = Error{static_cast<Fault>(last.varint()), name_ + ": " + std::string(last.sized()),
                     std::string(last.sized())};
  }
}

}  // namespace adit

#include "base/wait.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace adit {
namespace {

std::atomic<bool> stopping = false;
std::atomic<bool> breaking = false;
Descriptor stop_event;

void on_signal(int /*number*/) {
  request_stop();
}

}  // namespace

void stop_on_signals() {
  stopping = breaking = false;
  stop_event = Descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGTERM, &action, nullptr);
  action.sa_flags |= SA_RESETHAND;
  ::sigaction(SIGINT, &action, nullptr);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

void request_stop() {
  stopping = true;
  ::eventfd_write(stop_event.number(), 1);
}

bool stop_requested() {
  return stopping || breaking;
}

void request_break() {
  breaking = true;
  ::eventfd_write(stop_event.number(), 1);
}

bool end_break() {
  breaking = false;
  eventfd_t count = 0;
  ::eventfd_read(stop_event.number(), &count);
  if (stopping) request_stop();
  return !stopping;
}

bool wait_readable(int descriptor, Milliseconds timeout) {
  pollfd watched[] = {{descriptor, POLLIN, 0}, {stop_event.number(), POLLIN, 0}};
  const auto limit = static_cast<int>(std::max<int64_t>(timeout.count(), 0));
  return ::poll(watched, 2, limit) > 0 && watched[0].revents != 0;
}

void pause_or_give_up(Milliseconds time) {
  wait_readable(-1, time);
  if (stop_requested()) throw Error(Fault::Interrupted, "interrupted", "run the command again");
}

FolderWatch::FolderWatch(const Path& folder, std::string prefix)
    : descriptor_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), prefix_(std::move(prefix)) {
  if (descriptor_.number() < 0 ||
      ::inotify_add_watch(descriptor_.number(), folder.c_str(), IN_MODIFY | IN_MOVED_TO) < 0) {
    throw_file_error("watch (see sysctl fs.inotify)", folder);
  }
}

bool FolderWatch::wait(Milliseconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  bool written = false;
  while (!written &&
         wait_readable(descriptor_.number(), std::chrono::ceil<Milliseconds>(deadline - Clock::now()))) {
    alignas(inotify_event) char events[16384];
    const ssize_t size = ::read(descriptor_.number(), events, sizeof events);
    for (ssize_t at = 0; at < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(events + at);
      written = written || event->len == 0 || std::string_view(event->name).starts_with(prefix_);
      at += static_cast<ssize_t>(sizeof *event + event->len);
    }
    if (Clock::now() >= deadline) break;
  }
  return written;
}

}  // namespace adit

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "console/commands.hpp"
#include "console/session.hpp"
#include "publish/subscription.hpp"

namespace adit {
namespace {

constexpr size_t most_unwritten = size_t{64} << 10;
constexpr int stalled_output_ms = 1000;
constexpr const char* wanted_subscriber = "the subscriber's name";

/// Writes past the report, which could not tell whether a line has left the process.
void write_out_lines(std::string& lines) {
  for (std::string_view rest = lines; !rest.empty();) {
    // A signal ends a write only once that has begun, so a full pipe is waited for here.
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    const bool stopping = stop_requested();
    if (const int ready = ::poll(&output, 1, stalled_output_ms); ready <= 0) {
      if (ready < 0 || !stopping) continue;
      throw Error(Fault::Interrupted, "stopped while nothing was reading standard output",
                  "run it again; the last lines are then printed again");
    }
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(),
                                    stop_requested() ? std::min<size_t>(rest.size(), PIPE_BUF) : rest.size());
    if (written < 0 && errno != EINTR && errno != EAGAIN) throw_file_error("write to", "standard output");
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  lines.clear();
}

/// Whether standard output is a pipe that nobody reads any more, as after `| head`.
bool output_is_abandoned() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return ::poll(&output, 1, 0) > 0;
}

void subscribe_to_trail(Session& session, const SubscriptionRequest& request, bool follow) {
  Subscription subscription(session.config().settings, request);
  std::fflush(stdout);
  std::string lines;
  bool abandoned = false;
  const Handlers handlers{.take = [&](const Delivery& delivery) { lines.append(delivery.json) += '\n'; },
                          .flush =
                              [&] {
                                write_out_lines(lines);
                                abandoned = output_is_abandoned();
                              },
                          .wants_flush = [&] { return lines.size() >= most_unwritten; },
                          .stopped = [&] { return abandoned || stop_requested(); }};
  try {
    subscription.run(handlers, follow);
  } catch (const Error& error) {
    if (error.fault() != Fault::File || !output_is_abandoned()) throw;
  }
}

Action parse_subscribe(Words& words) {
  SubscriptionRequest request{words.value(wanted_subscriber)};
  subscriber_reader(request.name);
  bool follow = true;
  while (!words.done()) {
    const std::string option = words.choose({"TABLE", "FROM", "ONCE"});
    if (option == "TABLE") request.tables.push_back(words.table());
    if (option == "FROM") request.from_now = !words.choose({"NOW"}).empty();
    if (option == "ONCE") follow = false;
  }
  return {[request, follow](Session& session) { subscribe_to_trail(session, request, follow); }};
}

}  // namespace

std::vector<Command> subscribe_commands() {
  return {{"SUBSCRIBE", "name [TABLE s.t ...] [FROM NOW] [ONCE]",
           "Prints changes as lines of JSON, from where that name left off. It needs no broker, and waits "
           "for more "
           "until SIGINT or SIGTERM, or with `ONCE` ends when it has printed all that is mined. `TABLE`, "
           "which may be "
           "repeated, chooses tables.\n\n"
           "A new name begins with the oldest change that the trail has, or with `FROM NOW` after the "
           "newest. From "
           "then on the trail is kept for it.",
           parse_subscribe},
          {"UNSUBSCRIBE", "name", "Forgets a subscriber, so that the trail is no longer kept for it.",
           [](Words& words) -> Action {
             return {[name = words.value(wanted_subscriber)](Session& session) {
               unsubscribe(session.config().settings, name);
               log::info(fmt::format("The trail is no longer kept for {}.", name));
             }};
           }}};
}

}  // namespace adit

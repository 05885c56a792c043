#include "channel/receiver.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "change/calendar.hpp"
#include "config/registry.hpp"

namespace adit::channel {
namespace {

constexpr Milliseconds receiver_tick{20};
constexpr Milliseconds slow_tick{200};
/// A receipt that says nothing new is a heartbeat.
constexpr Milliseconds receipt_period{500};

}  // namespace

Receiver::Receiver(const Settings& settings, std::string apply, const Supervision& supervision)
    : settings_(settings),
      apply_(std::move(apply)),
      supervision_(supervision),
      carrier_(open_carrier(settings)),
      applies_(settings.applies()) {}

Receiver::~Receiver() {
  if (!receiving_.joinable()) return;
  request_break();
  end_threads();
  try {
    if (linked_) send_receipt(applied(), false);
    if (lock_) tidy();
  } catch (const std::exception& failure) {
    log::warn(failure.what());
  }
}

void Receiver::end_threads() {
  // One that comes just before the connection is made would go unheard.
  for (; !ended_; std::this_thread::sleep_for(Milliseconds(1))) carrier_->interrupt();
  receiving_.join();
  if (acknowledging_.joinable()) acknowledging_.join();
}

void Receiver::rest() {
  if (!receiving_.joinable()) return;
  resting_ = true;
  end_threads();
  lock_.reset();
  failure_ = nullptr;
  ready_ = linked_ = ended_ = resting_ = false;
}

void Receiver::pause(Milliseconds time) const {
  pause_or_give_up(time);
  if (resting_) throw Error(Fault::Interrupted, "another apply has taken over", "");
}

void Receiver::report_up() const {
  if (supervision_.on_up) supervision_.on_up();
}

bool Receiver::await_registry() {
  RegistryFile registry_file(settings_);
  const bool proven = registry_file.exists() && read_link(settings_).from == shown_origin(settings_);
  for (bool warned = false; !proven; wait_readable(-1, slow_tick)) {
    if (stop_requested()) return false;
    const Greeting greeting = greet_and_learn(*carrier_, settings_, false);
    if (!greeting.registry.empty()) break;
    if (std::exchange(warned, true)) continue;
    const Error late(Fault::Busy, "waiting for " + greeting.head.awaited,
                     "start mine, or copy its DATA_DIR/trail there");
    log::warn(late.cause());
    report_up();
    if (supervision_.on_outage) supervision_.on_outage(&late);
  }
  folder_.emplace(settings_.data_dir(), registry_file.load().pipeline);
  return true;
}

bool Receiver::await_position(Scn position, const Role& role) {
  // The target is ahead of this side if another machine has had its role, however briefly.
  const bool overtaken = position > trail::known_progress(folder_->mine_status()).commit_scn;
  if (role.reader != reader_ || (role.shared && overtaken)) rest();
  if (!receiving_.joinable()) {
    reader_ = role.reader;
    // Until it has read something, it is new, and may start with the oldest file that mine has.
    const Path status = folder_->reader_status(apply_);
    if (position == 0 && trail::known_progress(status).place.file == 0)
      std::filesystem::remove_all(status.parent_path());
    receiving_ = std::thread([this, position, afresh = role.shared] {
      try {
        receive(position, afresh);
      } catch (const std::exception& failure) {
        if (Error::from(failure).fault() != Fault::Interrupted) failure_ = std::current_exception();
      }
      ended_ = true;
    });
  }
  const int64_t begun = timestamp_now();
  for (Interval patience(slow_tick); !stop_requested(); wait_readable(-1, Milliseconds(2))) {
    const trail::Progress own = trail::known_progress(folder_->mine_status());
    if (ready_ && own.commit_scn >= position) return true;
    check();
    if (!ready_ || !patience.due()) continue;
    report_up();
    // If mine itself has no more, the reader names the gap.
    const Link link = read_link(settings_);
    if (link.heard > begun && !link.head.state.empty() && own.place.reaches(link.head.progress.place))
      return true;
  }
  return false;
}

void Receiver::check() {
  if (ended_ && failure_) std::rethrow_exception(failure_);
}

void Receiver::receive(Scn position, bool afresh) {
  while (!(lock_ = FileLock::try_for(settings_.data_dir() / "receiver.lock"))) {
    ready_ = true;
    pause(slow_tick);
  }
  const Path status = folder_->reader_status(apply_);
  if (afresh) Replica::discard(*folder_);
  if (!ready_ && (afresh || Replica::discard_if_late(*folder_, position)) && std::filesystem::exists(status))
    trail::ProgressFile(status).write({{}, position});
  Replica replica(*folder_, applies_.size() == 1 ? position : std::min(position, applied().commit_scn),
                  [this](Scn scn) {
                    while (applied().commit_scn < scn) pause(receiver_tick);
                  });
  link_ = read_link(settings_);
  link_.head.awaited.clear();
  link_.trouble.clear();
  write_link(settings_, link_);
  ready_ = true;
  acknowledging_ = std::thread([this] { send_receipts(); });

  const auto on_outage = [this](const Error* error) {
    linked_ = error == nullptr;
    link_.trouble = linked_ ? "" : error->cause();
    if (linked_) link_.from = shown_origin(settings_);
    write_link(settings_, link_);
  };
  run_with_retries({{}, supervision_.patience, on_outage, true}, [&](const std::function<void()>& connected) {
    if (resting_) return;
    greet_and_learn(*carrier_, settings_, false);
    send_receipt(applied());  // From here on mine keeps what this side lacks.
    const Holding from = replica.resume();
    log::info(fmt::format("receiving from {} as {}, at trail file {}, offset {}", shown_origin(settings_),
                          reader_, from.place.file, from.place.offset));
    connected();
    carrier_->carry(from, [&](std::string_view parcel) { return take(parcel, replica); });
  });
}

bool Receiver::take(std::string_view parcel, Replica& replica) {
  if (parcel.empty() || is_ending()) return !is_ending();
  const std::string_view body = parcel.substr(1);
  switch (static_cast<Parcel>(parcel.front())) {
    case Parcel::Registry: RegistryFile(settings_).receive(std::string(body)); return true;
    case Parcel::Head: take_head(from_text<Head>(body)); return true;
    case Parcel::File:
      make_room();
      replica.take_file(body);
      return true;
    case Parcel::Piece:
      replica.take_piece(get_piece(body));
      arrived_ = true;
      return true;
  }
  throw Error(Fault::NewerFormat, "mine has sent a parcel of an unknown kind",
              "use the same Adit on both machines");
}

void Receiver::take_head(Head head) {
  const bool news = head.state != link_.head.state || head.awaited != link_.head.awaited;
  if (head.awaited != link_.head.awaited && !head.awaited.empty()) log::debug("waiting for " + head.awaited);
  link_.heard = timestamp_now();
  if (std::exchange(arrived_, false) || news) link_.moved = link_.heard;
  link_.head = std::move(head);
  if (!link_writes_.due() && !news) return;
  write_link(settings_, link_);
  tidy();
}

void Receiver::make_room() {
  for (tidy(); folder_->backlog_size() > settings_.size("TRAIL_MAX_SIZE"); tidy()) pause(slow_tick);
}

void Receiver::tidy() const {
  folder_->purge(applies_, keeping_of(settings_));
}

void Receiver::send_receipts() {
  std::optional<trail::Progress> sent;
  for (Interval heartbeat(receipt_period); !is_ending() && !ended_; wait_readable(-1, receiver_tick)) {
    try {
      const trail::Progress progress = applied();
      if (!linked_ || (!heartbeat.due() && progress == sent)) continue;
      sent = progress;
      send_receipt(progress);
    } catch (const std::exception& failure) {
      log::debug(failure.what());
    }
  }
}

void Receiver::send_receipt(const trail::Progress& progress, bool running) {
  const std::lock_guard lock(receipt_mutex_);
  try {
    carrier_->acknowledge({folder_->pipeline(), reader_, progress, running});
    warned_of_receipts_ = false;
  } catch (const std::exception& failure) {
    // An outage shows in the receiving too. A folder may well be read-only.
    const Error error = Error::from(failure);
    if (!error.passing() && !std::exchange(warned_of_receipts_, true))
      log::warn("mine cannot be told what is applied, and so does not know what to keep: " + error.cause());
  }
}

trail::Progress Receiver::applied() const {
  std::optional<trail::Progress> slowest;
  for (const std::string& apply : applies_) {
    const trail::Progress progress = trail::known_progress(folder_->reader_status(apply));
    if (!slowest || !progress.place.reaches(slowest->place)) slowest = progress;
  }
  return slowest.value_or(trail::Progress{});
}

}  // namespace adit::channel

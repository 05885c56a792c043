#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

#include "base/retry.hpp"
#include "channel/link.hpp"
#include "channel/replica.hpp"

namespace adit::channel {

/// Who a far side is to mine.
struct Role {
  std::string reader;
  /// Another machine may have been that reader since this one last was. Mine may then have deleted what
  /// follows the replica here, so the replica is begun anew from the target's position.
  bool shared = false;
};

/// Keeps a far side's replica filled while an apply works, and tells mine how far the applies have got.
///
/// Every apply has one. That which holds `DATA_DIR/receiver.lock` does the work for all, and another takes
/// over when it ends. An outage is retried on its own thread, so apply goes on with what has arrived.
class Receiver {
 public:
  Receiver(const Settings& settings, std::string apply, const Supervision& supervision);
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  /// Requests a break, to end its threads, and sends a last receipt.
  ~Receiver();

  /// Returns once this side has mine's registry; false on a request to stop. It throws for an APPLY_FROM that
  /// does not answer, unless that has answered before.
  bool await_registry();
  /// Starts to receive, and returns once the replica has got as far as this apply's target, or mine has no
  /// more; false on a request to stop.
  bool await_position(Scn position, const Role& role);
  /// Ends the receiving, without a last receipt, for as long as another machine has this side's role.
  void rest();
  /// Throws the fault that has ended the receiving, if one has.
  void check();

 private:
  void receive(Scn position, bool afresh);
  void end_threads();
  bool is_ending() const { return stop_requested() || resting_; }
  /// Throws if the receiving is to end.
  void pause(Milliseconds time) const;
  bool take(std::string_view parcel, Replica& replica);
  void take_head(Head head);
  void make_room();
  void tidy() const;
  void send_receipts();
  void send_receipt(const trail::Progress& progress, bool running = true);
  /// Of the slowest apply.
  trail::Progress applied() const;
  void report_up() const;

  const Settings& settings_;
  const std::string apply_;
  const Supervision& supervision_;
  const std::unique_ptr<Carrier> carrier_;
  const std::vector<std::string> applies_;
  std::string reader_;
  std::optional<trail::Folder> folder_;

  std::mutex receipt_mutex_;
  bool warned_of_receipts_ = false;

  /// These are the receiving thread's.
  std::optional<FileLock> lock_;
  Link link_;
  bool arrived_ = false;
  Interval link_writes_{Milliseconds(1000)};

  /// The replica has been taken up, by this process or another.
  std::atomic<bool> ready_ = false;
  std::atomic<bool> linked_ = false;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> resting_ = false;
  std::exception_ptr failure_;
  std::thread receiving_;
  std::thread acknowledging_;
};

}  // namespace adit::channel

#pragma once

#include <optional>
#include <string>

#include "base/wait.hpp"
#include "channel/parcel.hpp"

namespace adit::channel {

/// Reads a trail for a replica, and gives only what mine has synced, in sound blocks, after the table rules
/// that held when it was mined. The rows of a load follow the block that has its record.
class Sender {
 public:
  enum class Of {
    /// Mine's own folder, in which a missing or damaged file is an error.
    Original,
    /// One that is copied or mounted, in which any file may be late, in part or stale, and is waited for.
    Copy,
  };

  /// `root` is `DATA_DIR/trail`, or a copy of that.
  Sender(Path root, Of kind, Holding from) : root_(std::move(root)), kind_(kind), holding_(std::move(from)) {}

  /// The next parcel, which lives until the next call; nothing if there is none for now. It gives no Head.
  /// Throws if the trail cannot be joined up with the replica.
  std::optional<std::string_view> next();
  /// Gives `take` each parcel as soon as there is one, none before it waits, and a Head several times a
  /// second, to which `complete` may add what only a running mine can tell. Ends when `take` asks for no
  /// more.
  void run(const Take& take, const std::function<void(Head&)>& complete);

  /// What a replica has after the parcels so far, if the last of them has ended a block.
  const Holding& holding() const { return holding_; }

 private:
  trail::Folder folder() const { return trail::Folder::at(root_, pipeline_); }
  void wait();
  /// True if the registry is to be sent.
  bool look_again();
  /// Each is true if it has made a parcel.
  bool step();
  bool step_in_load();
  bool seek();
  bool enter(const trail::FileHeader& header);
  bool lacks(uint32_t number);
  bool lacks(const Path& path, uint32_t number);

  std::optional<trail::BlockFile> open(const Path& path, uint32_t number) const;
  bool open_current();
  void cut_piece();

  Path root_;
  Of kind_;
  Holding holding_;

  std::string pipeline_;
  std::string registry_stamp_;
  uint64_t revision_ = 0;
  /// How far it may read.
  trail::Place end_;
  std::string awaited_;

  std::optional<trail::BlockFile> file_;
  /// The header after that of `file_`.
  std::optional<trail::FileHeader> following_;
  std::optional<trail::BlockFile> load_;
  /// What is left to send of the block last read.
  Piece rest_;
  std::string parcel_;
  std::optional<FolderWatch> watch_;
};

}  // namespace adit::channel

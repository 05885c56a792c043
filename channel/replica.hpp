#pragma once

#include <functional>
#include <optional>
#include <string>

#include "channel/parcel.hpp"

namespace adit::channel {

/// Makes a trail of parcels, which readers read as they do mine's. One process at a time may have one.
///
/// It checks every block, and shows readers only whole transactions. A file is synced once it is complete.
/// What a crash takes from the last one is fetched again, since mine keeps all that is not yet in a target.
class Replica {
 public:
  /// Returns once every reader here has passed that commit, or throws.
  using AwaitReaders = std::function<void(Scn)>;

  /// Takes up what is there, as far as it is sound. If there is nothing, it asks for the commits after
  /// `wanted_after`.
  Replica(trail::Folder folder, Scn wanted_after, AwaitReaders await_readers);

  /// Deletes the replica in that folder, if it begins too late for a reader that has got to `position`. True
  /// then.
  static bool discard_if_late(const trail::Folder& folder, Scn position);
  static void discard(const trail::Folder& folder);

  /// Where a sender is to go on. Forgets a block that has come in part.
  const Holding& resume();

  /// Each passes over what it has had, and throws if something is missing before it.
  void take_file(std::string_view header);
  void take_piece(const Piece& piece);

 private:
  bool recover(uint32_t number);
  void recover_loads();
  void take_block(std::string_view block);
  void take_block_of_load(std::string_view block);
  void begin_load(const Holding::Load& load) const;
  void finish_load(uint32_t stream) const;
  void note_settled();

  trail::Folder folder_;
  AwaitReaders await_readers_;
  trail::ProgressFile status_;
  Holding holding_;
  /// The end of the last settled block.
  trail::Progress settled_;

  /// A file is made with its first block. Until then its header waits here.
  std::string header_;
  std::optional<File> file_;
  std::string partial_;
};

}  // namespace adit::channel

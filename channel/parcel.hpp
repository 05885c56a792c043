#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "trail/block.hpp"

/// The trail between machines. A Sender turns a trail into a series of parcels, a Carrier moves them, and a
/// Replica makes a trail of them again. docs/trail.md specifies the bytes.
namespace adit::channel {

/// Of the parcels and of the JSON documents here.
constexpr int channel_version = 1;
/// No piece has more bytes than this. A block may take several.
constexpr size_t largest_piece = size_t{512} << 10;

/// A parcel's first byte.
enum class Parcel : char {
  /// The text of a SharedRegistry.
  Registry = 'R',
  /// A Head, in JSON.
  Head = 'H',
  /// The header of the file whose blocks come next.
  File = 'N',
  Piece = 'B',
};

/// Takes a parcel, or none when there is nothing for now. False asks for no more.
using Take = std::function<bool(std::string_view)>;

/// Bytes of one block of a trail file.
struct Piece {
  /// A load's SCN, or 0 for the stream of transactions.
  Scn load = 0;
  trail::Place place;
  std::string_view bytes;

  bool operator==(const Piece&) const = default;
};

/// Replaces `out` with the whole parcel.
void put_piece(std::string& out, const Piece& piece);
Piece get_piece(std::string_view body);

/// What is known of mine.
struct Head {
  /// Where its trail ends.
  trail::Progress progress;
  /// As in ProcessStatus; empty if the carrier cannot tell.
  std::string state;
  /// Mine has had all that the source committed up to this time; 0 if that is not known.
  int64_t as_of = 0;
  /// What the sender has to wait for before it can go on; empty if nothing.
  std::string awaited;
  /// What keeps mine from its work; empty if nothing.
  std::string trouble;

  bool operator==(const Head&) const = default;
};

/// How much of a trail a replica has, which is where a sender goes on. Both follow the blocks with `pass`.
struct Holding {
  struct Load {
    uint32_t stream = 0;
    Scn scn = 0;
    uint64_t offset = trail::file_header_size;

    bool operator==(const Load&) const = default;
  };

  /// The end of the last block, which may lie within a transaction. File 0 if it has nothing.
  trail::Place place;
  /// Of the last commit before that. With nothing, of the last commit that it has no need of.
  Scn commit_scn = 0;
  /// Of the last transaction that has begun.
  Scn begun_scn = 0;
  SourcePosition source;
  /// The last block's offset and checksum, by which another trail is told from this one. 0 if the file has
  /// had none.
  uint64_t last_block = 0;
  uint64_t last_checksum = 0;
  /// The loads whose records it has, and whose rows come before any further block; in their order.
  std::vector<Load> loads;

  bool operator==(const Holding&) const = default;

  /// Goes on to the start of that file.
  void enter(const trail::FileHeader& header);
  /// Whether that file comes next, with nothing between.
  bool leads_to(const trail::FileHeader& header) const;
  /// Goes past the block at `place`, which is sound and has its header.
  void pass(std::string_view block);
  /// Goes past a block of the first load. True if that has ended the load.
  bool pass_of_load(std::string_view block);
};

/// What a far side tells mine.
struct Receipt {
  std::string pipeline;
  /// See `is_far_reader`.
  std::string reader;
  /// Of its slowest apply.
  trail::Progress progress;
  /// False in its last one.
  bool running = true;

  bool operator==(const Receipt&) const = default;
};

void to_json(nlohmann::json& json, const Head& head);
void from_json(const nlohmann::json& json, Head& head);
void to_json(nlohmann::json& json, const Holding& holding);
void from_json(const nlohmann::json& json, Holding& holding);
void to_json(nlohmann::json& json, const Receipt& receipt);
void from_json(const nlohmann::json& json, Receipt& receipt);

/// For these three. `from_text` throws an Error if it is not one, or is of a newer version.
template <typename Document>
std::string to_text(const Document& document);
template <typename Document>
Document from_text(std::string_view text);

}  // namespace adit::channel

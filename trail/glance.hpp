#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trail/block.hpp"
#include "trail/record.hpp"
#include "trail/recovery.hpp"

namespace adit::trail {

/// One record that a glance has seen: a change, an event or a load.
struct Sighting {
  /// Rises through the life of the glance.
  uint64_t number = 0;
  /// The definition that holds for it.
  std::shared_ptr<const Table> table;
  Tag tag = Tag::Change;
  Scn commit_scn = 0;
  int64_t commit_time = 0;
  std::string transaction_id;
  /// A change's number in its transaction.
  int64_t sequence = 0;
  /// Its block, and where its body lies among that block's records.
  Place block;
  size_t start = 0;
  size_t size = 0;
};

/// Follows the end of a trail for people to look at. It is no reader: it acknowledges nothing, keeps no file
/// open, and passes over what it is too late for. It remembers only where each table's latest records are,
/// and decodes none until it is asked for.
class Glance {
 public:
  /// How many records it remembers for each table.
  static constexpr size_t depth = 50;

  explicit Glance(Folder folder) : folder_(std::move(folder)) {}

  /// Takes in what mine has made durable in the last two files, about `most_bytes` of it at most.
  void advance(uint64_t most_bytes);

  /// Only its tables are known.
  const Tail& tail() const { return tail_; }
  /// The number of the latest sighting.
  uint64_t count() const { return count_; }
  /// The latest sightings with a number above `after`, at most `depth`, oldest first: those of the table
  /// that was prepared under that name, or of all.
  std::vector<Sighting> latest(uint64_t after, const std::optional<TableName>& table) const;

  /// Reads the bodies of sightings back. A block is read once for all that it holds in a row.
  class Bodies {
   public:
    explicit Bodies(const Glance& glance) : folder_(glance.folder_) {}

    /// Nothing if its file has been deleted. The view lives until the next call.
    std::optional<std::string_view> of(const Sighting& sighting);

   private:
    const Folder& folder_;
    std::optional<BlockFile> file_;
    Place block_;
  };

 private:
  struct Track {
    std::shared_ptr<const Table> table;
    /// A ring, once it is full.
    std::vector<Sighting> sightings;
    size_t next = 0;
  };

  void take(const Record& record, std::string_view records);
  void define(std::string_view body);
  void note(TableId table, const Record& record, std::string_view records);

  Folder folder_;
  Place place_;
  Tail tail_;
  std::map<TableId, Track> tracks_;
  /// By their checksum, the definitions in this file and in the one before, which each file repeats.
  std::map<uint64_t, std::shared_ptr<const Table>> definitions_;
  std::map<uint64_t, std::shared_ptr<const Table>> earlier_definitions_;
  Transaction transaction_;
  int64_t sequence_ = 0;
  uint64_t count_ = 0;
};

}  // namespace adit::trail

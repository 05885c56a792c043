#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "change/value.hpp"

namespace adit::etl {

/// Finds the rows that two sides do not have in common, in whatever order they come. Rows are dealt into
/// buckets by key, which spill to files, and matched byte for byte one bucket at a time; so memory is
/// bounded.
class RowMatcher {
 public:
  enum class Side : int8_t { Source = 1, Target = -1 };

  /// The rows of one key that found no equal. A side has none, or stands for `copies` such rows.
  struct Mismatch {
    std::vector<Cell> source;
    std::vector<Cell> target;
    int64_t copies = 1;
  };

  /// The first `key_size` cells of each row are its key; with 0, all are. It makes `folder` if it needs it.
  /// A bucket that outgrows `bucket_bytes` is dealt out again.
  RowMatcher(Path folder, size_t key_size, size_t bucket_bytes = size_t{32} << 20);

  void add(Side side, std::span<const Cell> row);
  /// The cells live until `report` returns. `progress` gets the number of rows matched so far.
  void finish(const std::function<void(const Mismatch&)>& report,
              const std::function<void(int64_t)>& progress);

 private:
  struct Bucket {
    std::string unwritten;
    uint64_t written = 0;
  };

  void deal(std::string_view record, std::string_view key);
  Path file_of(size_t bucket) const { return folder_ / std::to_string(bucket); }
  void drain(size_t bucket, const std::function<void(std::string_view record)>& take);
  void match(size_t bucket, const std::function<void(const Mismatch&)>& report);

  Path folder_;
  size_t key_size_;
  size_t bucket_bytes_;
  /// How often its rows have been dealt before.
  uint64_t depth_ = 0;
  int64_t matched_ = 0;
  std::vector<Bucket> buckets_;
  std::string record_;
};

}  // namespace adit::etl

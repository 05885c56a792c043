#include "apply/etl/row_matcher.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/checksum.hpp"

// A record is its side, the size of its key as a u32, and its cells, each a form and sized bytes. A bucket's
// file is a series of chunks: a u64 size, then sized records.
namespace adit::etl {
namespace {

constexpr size_t bucket_count = 256;
constexpr size_t chunk_bytes = size_t{64} << 10;
constexpr size_t cells_offset = 1 + sizeof(uint32_t);
/// Only copies of one row stay together for this long, and those take the memory of one.
constexpr uint64_t deepest_deal = 2;

/// Of a record without its side.
std::string_view key_in(std::string_view row) {
  return row.substr(sizeof(uint32_t), load<uint32_t>(row.data()));
}

std::vector<Cell> cells_in(std::string_view row) {
  std::vector<Cell> cells;
  for (Cursor cursor(row.substr(sizeof(uint32_t))); !cursor.done();) {
    const auto form = static_cast<Form>(cursor.get<uint8_t>());
    cells.push_back({form, cursor.sized()});
  }
  return cells;
}

}  // namespace

RowMatcher::RowMatcher(Path folder, size_t key_size, size_t bucket_bytes)
    : folder_(std::move(folder)), key_size_(key_size), bucket_bytes_(bucket_bytes), buckets_(bucket_count) {}

void RowMatcher::add(Side side, std::span<const Cell> row) {
  record_.assign(cells_offset, static_cast<char>(side));
  size_t key_bytes = 0;
  for (size_t index = 0; index < row.size(); ++index) {
    record_ += static_cast<char>(row[index].form);
    put_sized(record_, row[index].bytes);
    if (index < key_size_ || key_size_ == 0) key_bytes = record_.size() - cells_offset;
  }
  store(record_.data() + 1, static_cast<uint32_t>(key_bytes));
  deal(record_, std::string_view(record_).substr(cells_offset, key_bytes));
}

void RowMatcher::deal(std::string_view record, std::string_view key) {
  const size_t index = checksum(key, depth_) % bucket_count;
  Bucket& bucket = buckets_[index];
  if (bucket.unwritten.empty()) bucket.unwritten.resize(sizeof(uint64_t));
  put_sized(bucket.unwritten, record);
  if (bucket.unwritten.size() < std::min(chunk_bytes, bucket_bytes_)) return;
  store<uint64_t>(bucket.unwritten.data(), bucket.unwritten.size() - sizeof(uint64_t));
  if (bucket.written == 0) std::filesystem::create_directories(folder_);
  File::open_to_write(file_of(index), 0600).write_at(bucket.written, bucket.unwritten);
  bucket.written += bucket.unwritten.size();
  std::string().swap(bucket.unwritten);
}

void RowMatcher::drain(size_t index, const std::function<void(std::string_view)>& take) {
  const Bucket bucket = std::exchange(buckets_[index], {});
  const auto take_all = [&](std::string_view records) {
    for (Cursor cursor(records); !cursor.done();) take(cursor.sized());
  };
  if (!bucket.unwritten.empty()) take_all(std::string_view(bucket.unwritten).substr(sizeof(uint64_t)));
  if (bucket.written == 0) return;
  const File file = File::open_to_write(file_of(index));
  std::string chunk;
  for (uint64_t offset = 0; offset < bucket.written; offset += sizeof(uint64_t) + chunk.size()) {
    file.read_at(offset, sizeof(uint64_t), chunk);
    file.read_at(offset + sizeof(uint64_t), Cursor(chunk).get<uint64_t>(), chunk);
    take_all(chunk);
  }
  std::filesystem::remove(file.path());
}

void RowMatcher::match(size_t bucket, const std::function<void(const Mismatch&)>& report) {
  std::unordered_map<std::string, int64_t> balances;
  std::string row;
  drain(bucket, [&](std::string_view record) {
    ++matched_;
    row = record.substr(1);
    const auto entry = balances.try_emplace(row, 0).first;
    if ((entry->second += static_cast<int8_t>(record[0])) == 0) balances.erase(entry);
  });
  // By key, and within one key the source's first.
  std::vector<std::pair<std::string_view, int64_t>> left(balances.begin(), balances.end());
  std::ranges::sort(left, {},
                    [](const auto& entry) { return std::pair(key_in(entry.first), -entry.second); });
  for (size_t index = 0; index < left.size(); ++index) {
    const auto [unmatched, balance] = left[index];
    Mismatch mismatch{.copies = std::abs(balance)};
    (balance > 0 ? mismatch.source : mismatch.target) = cells_in(unmatched);
    if (balance == 1 && index + 1 < left.size() && left[index + 1].second == -1 &&
        key_in(left[index + 1].first) == key_in(unmatched)) {
      mismatch.target = cells_in(left[++index].first);
    }
    report(mismatch);
  }
}

void RowMatcher::finish(const std::function<void(const Mismatch&)>& report,
                        const std::function<void(int64_t)>& progress) {
  for (size_t index = 0; index < bucket_count; ++index) {
    if (buckets_[index].written <= bucket_bytes_ || depth_ == deepest_deal) {
      match(index, report);
    } else {
      RowMatcher finer(folder_ / "finer", key_size_, bucket_bytes_);
      finer.depth_ = depth_ + 1;
      finer.matched_ = matched_;
      drain(index, [&](std::string_view record) { finer.deal(record, key_in(record.substr(1))); });
      finer.finish(report, progress);
      matched_ = finer.matched_;
    }
    progress(matched_);
  }
}

}  // namespace adit::etl

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

/// Parcels as one zstd stream, in which each follows its size as a u32.
namespace adit::channel {

class Packer {
 public:
  Packer();

  /// Appends to `out` whatever bytes are ready.
  void add(std::string_view parcel, std::string& out);
  /// Appends the rest, so that every parcel so far can be unpacked.
  void flush(std::string& out);

 private:
  void compress(std::string_view bytes, bool flushes, std::string& out);

  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string buffer_;
  bool holds_bytes_ = false;
};

class Unpacker {
 public:
  Unpacker();

  /// Gives `take` each parcel that these bytes complete. False as soon as that returns false. Throws if they
  /// are not such a stream.
  bool add(std::string_view bytes, const std::function<bool(std::string_view)>& take);

 private:
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
  /// Its first `filled_` bytes are the next parcel's size, or if that is known, of the parcel.
  std::string buffer_;
  size_t filled_ = 0;
  size_t size_ = 0;
};

}  // namespace adit::channel

#include "channel/packing.hpp"

#include <zstd.h>

#include <utility>

#include "base/bytes.hpp"

namespace adit::channel {
namespace {

/// The fastest that still codes entropy. Mine shares its processors with the source.
constexpr int packing_level = 1;
/// Only a registry is larger than a piece.
constexpr size_t largest_parcel = size_t{256} << 20;

size_t zstd_result(size_t result) {
  if (::ZSTD_isError(result) == 0) return result;
  throw Error(Fault::Unreachable,
              std::string("the compressed stream is broken: ") + ::ZSTD_getErrorName(result),
              "check what lies between the two machines");
}

}  // namespace

Packer::Packer() : context_(::ZSTD_createCCtx(), ::ZSTD_freeCCtx), buffer_(::ZSTD_CStreamOutSize(), '\0') {
  if (!context_) throw std::bad_alloc();
  zstd_result(::ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, packing_level));
}

void Packer::add(std::string_view parcel, std::string& out) {
  char size[sizeof(uint32_t)];
  store(size, static_cast<uint32_t>(parcel.size()));
  compress({size, sizeof size}, false, out);
  compress(parcel, false, out);
  holds_bytes_ = true;
}

void Packer::flush(std::string& out) {
  if (std::exchange(holds_bytes_, false)) compress({}, true, out);
}

void Packer::compress(std::string_view bytes, bool flushes, std::string& out) {
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    const size_t held = zstd_result(
        ::ZSTD_compressStream2(context_.get(), &output, &input, flushes ? ZSTD_e_flush : ZSTD_e_continue));
    out.append(buffer_.data(), output.pos);
    more = flushes ? held != 0 : input.pos < input.size;
  }
}

Unpacker::Unpacker() : context_(::ZSTD_createDCtx(), ::ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

bool Unpacker::add(std::string_view bytes, const std::function<bool(std::string_view)>& take) {
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  while (true) {
    const size_t wanted = size_ == 0 ? sizeof(uint32_t) : size_;
    if (buffer_.size() < wanted) buffer_.resize(wanted);
    ZSTD_outBuffer output{buffer_.data(), wanted, filled_};
    zstd_result(::ZSTD_decompressStream(context_.get(), &output, &input));
    filled_ = output.pos;
    if (filled_ < wanted && input.pos == input.size) return true;
    if (filled_ < wanted) continue;
    filled_ = 0;
    if (std::exchange(size_, 0) != 0) {
      if (!take({buffer_.data(), wanted})) return false;
    } else if (size_ = load<uint32_t>(buffer_.data()); size_ == 0 || size_ > largest_parcel) {
      throw Error(Fault::Limit, "a parcel is empty, or larger than 256 MB", "check APPLY_FROM");
    }
  }
}

}  // namespace adit::channel

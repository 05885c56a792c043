// `decode_wal` tells what an input may be. A log is decoded twice, since it must make no difference in what
// pieces it arrives.
#include <cstdlib>

#include "tests/fuzz/entry.hpp"
#include "tests/mine/wal_replay.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

/// The lines, or why the decoder has refused it.
std::vector<std::string> fuzz_wal(std::string_view input, size_t step) {
  static const test::TempFolder folder;
  try {
    return test::physical::decode_wal(input, step, folder.path());
  } catch (const wal::Obstacle& obstacle) {
    return {obstacle.what()};
  } catch (const Error& error) {
    if (error.fault() != Fault::Damaged) throw;
    return {error.cause()};
  }
}

}  // namespace
}  // namespace adit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::vector<std::string> whole = adit::fuzz_wal(input, size_t{1} << 30);
  const bool is_log = input.starts_with('L') || input.starts_with('R');
  if (is_log && adit::fuzz_wal(input, 1 + size % 61) != whole) std::abort();
  return 0;
}

#include "tests/fuzz/entry.hpp"
#include "tests/mine/binlog_samples.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    adit::test::decode_binlog({reinterpret_cast<const char*>(data), size}, size % 2 == 0);
  } catch (const adit::Error& error) {
    const adit::Fault fault = error.fault();
    if (fault != adit::Fault::Damaged && fault != adit::Fault::Gap && fault != adit::Fault::Limit) throw;
  }
  return 0;
}

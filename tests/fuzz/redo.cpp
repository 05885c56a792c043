// The input's first byte picks what the rest is: a log, whose checksums are mended so that its records are
// reached; a stored value; or a dictionary.
#include "tests/mine/redo.hpp"

#include <cstdlib>

#include "mine/oracle/shape.hpp"
#include "tests/fuzz/entry.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

void fuzz_redo_log(std::string log) {
  constexpr size_t block_size = 512;
  if (!oracle::LogHeader::is_log(log)) return;
  log.resize((log.size() / block_size + 1) * block_size);
  for (size_t block = 0; block < log.size(); block += block_size) {
    char sum[2] = {};
    for (size_t at = 0; at < block_size; ++at) sum[at % 2] = static_cast<char>(sum[at % 2] ^ log[block + at]);
    for (size_t at = 0; at < 2; ++at)
      log[block + 14 + at] = static_cast<char>(log[block + 14 + at] ^ sum[at]);
  }
  const std::optional<oracle::LogHeader> header = oracle::LogHeader::parse(log);
  if (!header) return;
  // Blank blocks end whatever group is open.
  log.append(size_t{2} * header->block_size, '\0');
  static const test::TempFolder folder;
  oracle::Assembler assembler(folder.path(), 1000);
  assembler.reset({3, 33, {1}, {{1, 1}}, true});
  test::changes_in_log(log, assembler);
}

void fuzz_stored_value(std::string_view input) {
  if (input.size() < 3) return;
  const auto encoding = static_cast<oracle::Encoding>(input[0] & 15);
  constexpr int character_sets[] = {178, 871, 873, 2000};
  const oracle::ValueReader reader(encoding,
                                   encoding == oracle::Encoding::Text ? character_sets[input[1] & 3] : 0);
  std::string scratch;
  std::string text;
  append_text(text, reader.read(input.substr(2), scratch));
  if (!is_clean_text(text)) std::abort();
}

void fuzz_redo_dictionary(std::string_view text) {
  const auto dictionary = oracle::Dictionary::parse(text);
  for (const auto& entry : dictionary.tables)
    oracle::TableNotes::of(oracle::shape_of(entry.second, dictionary));
}

}  // namespace
}  // namespace adit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  try {
    if (data[0] == 'L') adit::fuzz_redo_log(std::string(input));
    if (data[0] == 'V') adit::fuzz_stored_value(input);
    if (data[0] == 'D') adit::fuzz_redo_dictionary(input);
  } catch (const adit::Error& error) {
    const adit::Fault fault = error.fault();
    if (fault != adit::Fault::Damaged && fault != adit::Fault::BadSetting &&
        fault != adit::Fault::NewerFormat)
      throw;
  }
  return 0;
}

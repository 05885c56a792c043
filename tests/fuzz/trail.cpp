#include <sys/inotify.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "tests/change/samples.hpp"
#include "tests/fuzz/entry.hpp"
#include "tests/support/temp_folder.hpp"
#include "trail/reader.hpp"
#include "trail/recovery.hpp"

namespace adit::trail {
namespace {

/// Reads the input as records with a one-byte size, which a mutation keeps whole far more often.
std::string framed(std::string_view input) {
  std::string records;
  for (Cursor cursor(input); cursor.rest().size() >= 2;) {
    records += cursor.get<char>();
    const size_t size = cursor.get<uint8_t>();
    const std::string_view body = cursor.take(std::min(size, cursor.rest().size()));
    put(records, static_cast<uint32_t>(body.size()));
    records += body;
  }
  return records;
}

/// Makes the trail one sound block: a definition, then the input. The first byte chooses the framing,
/// and whether the input lies within a transaction.
void write_trail(const Folder& folder, std::string_view input) {
  static const std::string definition = [] {
    std::string record;
    put_definition(record, test::sample_table({"a"}));
    return record;
  }();
  const bool within = (input[0] & 1) != 0;
  std::string bytes =
      encode_header({folder.pipeline(), 1}) + std::string(block_header_size, '\0') + definition;
  if (within) put_begin(bytes, {1});
  bytes += (input[0] & 2) != 0 ? framed(input.substr(1)) : std::string(input.substr(1));
  if (within) put_position(bytes, Tag::Commit, {});
  seal_block(&bytes[file_header_size], bytes.size() - file_header_size, {1, file_header_size}, true);
  make_folders(folder.stream());
  File file = File::open_to_write(folder.file(1));
  file.write_at(0, bytes);
  file.truncate(bytes.size());
  ProgressFile(folder.mine_status()).write({{1, bytes.size()}});
}

void read_trail(const Folder& folder) {
  Reader reader(folder, "APPLY", 0);
  std::string text;
  for (Item item = reader.next(); item != Item::End; item = reader.next()) {
    if (item != Item::Change) continue;
    for (const Cell& cell : reader.change().old_row) append_text(text, cell);
    for (const Cell& cell : reader.change().new_row) append_text(text, cell);
  }
  find_tail(folder);
}

}  // namespace
}  // namespace adit::trail

// Closing an inotify instance makes the kernel wait for milliseconds, so all readers here share one.
extern "C" int inotify_init1(int flags) noexcept {
  static const auto shared = static_cast<int>(::syscall(SYS_inotify_init1, flags));
  return ::dup(shared);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const adit::test::TempFolder temp;
  if (size == 0) return 0;
  const adit::trail::Folder folder(temp.path(), "0123456789abcdef");
  adit::trail::write_trail(folder, {reinterpret_cast<const char*>(data), size});
  try {
    adit::trail::read_trail(folder);
  } catch (const adit::Error& error) {
    if (error.fault() != adit::Fault::Damaged && error.fault() != adit::Fault::Gap) throw;
  }
  return 0;
}

#include "trail/record.hpp"

#include <cstdlib>

#include "tests/fuzz/entry.hpp"

namespace adit::trail {
namespace {

/// Prints every cell, and aborts unless the change is the same after it has been written again.
void check_change(std::string_view body) {
  std::vector<Cell> cells;
  const Change change = get_change(body, {}, cells);
  std::string text;
  for (const Cell& cell : cells) append_text(text, cell);

  std::string written;
  put_change(written, change, {});
  Cursor cursor(written);
  std::vector<Cell> cells_again;
  const Change again = get_change(get_record(cursor).body, {}, cells_again);
  if (cells_again != cells || again.scn != change.scn || again.time != change.time) std::abort();
}

void check_record(Tag tag, std::string_view body) {
  switch (tag) {
    case Tag::Definition: get_definition(body); break;
    case Tag::Begin: get_begin(body); break;
    case Tag::Event: get_event(body); break;
    case Tag::Load: get_load(body); break;
    case Tag::Commit: get_position(body); break;
    default: check_change(body);
  }
}

}  // namespace
}  // namespace adit::trail

// The input is a tag and a body. Needing no file, this reaches far more values than the trail target.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  try {
    adit::trail::check_record(static_cast<adit::trail::Tag>(input[0]), input.substr(1));
  } catch (const adit::Error& error) {
    if (error.fault() != adit::Fault::Damaged) throw;
  }
  return 0;
}

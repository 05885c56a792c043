#include <cstdlib>

#include "console/commands.hpp"
#include "tests/fuzz/entry.hpp"

namespace {

/// Parses the line, and never runs it.
adit::Directive directive_of(std::string_view line) {
  adit::Words words(line);
  return words.done() ? adit::Directive() : adit::parse_command(words).directive;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  adit::Directive directive;
  try {
    directive = directive_of({reinterpret_cast<const char*>(data), size});
  } catch (const adit::Error&) {
    return 0;
  }
  // What a DDC file saves must be one line, and load as the same directive.
  const std::vector<std::string> saved = adit::split_lines(adit::text_of(directive) + "\n");
  if (saved.size() != 1 || directive_of(saved.front()) != directive) std::abort();
  return 0;
}

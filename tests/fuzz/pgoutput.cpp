#include "mine/postgresql/pgoutput.hpp"

#include <cstdlib>

#include "tests/fuzz/entry.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  adit::pgoutput::Decoder decoder;
  try {
    const adit::pgoutput::Message message = decoder.decode(input);
    const auto* row = std::get_if<adit::pgoutput::Row>(&message);
    if (row == nullptr) return 0;
    for (const auto& fields : {row->old_fields, row->new_fields}) {
      for (const adit::pgoutput::Field& field : fields) {
        if (input.find(field.bytes) == std::string_view::npos) std::abort();
      }
    }
  } catch (const adit::Error& error) {
    if (error.fault() != adit::Fault::Damaged) throw;
  }
  return 0;
}

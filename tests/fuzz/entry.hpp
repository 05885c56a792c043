#pragma once

#include <cstddef>
#include <cstdint>

/// libFuzzer calls this with each input. Adit may refuse one with an Error; any other exception, an
/// abort or a sanitizer's report is a finding.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

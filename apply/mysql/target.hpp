#pragma once

#include "apply/target.hpp"

namespace adit::mysql {

std::unique_ptr<Target> make_target(const DatabaseUrl& url);

}  // namespace adit::mysql

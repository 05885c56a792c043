#pragma once

#include "apply/target.hpp"

namespace adit::sqlite {

std::unique_ptr<Target> make_target(const DatabaseUrl& url);

}  // namespace adit::sqlite

#pragma once

#include "apply/mysql/sender.hpp"
#include "apply/target.hpp"

namespace adit::mysql {

std::unique_ptr<Inserter> make_inserter(Sender& sender, const Layout& layout, const Dialect& dialect);

}  // namespace adit::mysql

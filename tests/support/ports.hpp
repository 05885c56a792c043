#pragma once

namespace adit::test {

// A loopback port that nothing listens on now.
int free_port();

}  // namespace adit::test

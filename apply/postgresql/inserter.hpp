#pragma once

#include "apply/postgresql/queue.hpp"
#include "apply/target.hpp"

namespace adit::postgresql {

/// Sends many rows by COPY, whose outcome `await_copy` reads, and a few as statements in the queue.
std::unique_ptr<Inserter> make_inserter(const DatabaseUrl& url, PGconn* connection, Queue& queue,
                                        const Layout& layout, const Dialect& dialect);

void await_copy(const DatabaseUrl& url, PGconn* connection);

}  // namespace adit::postgresql

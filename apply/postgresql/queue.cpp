#include "apply/postgresql/queue.hpp"

#include <utility>

namespace adit::postgresql {

size_t Queue::add(const std::string& sql, const Parameters& parameters, const std::string& shape) {
  if (!is_open()) require(PQenterPipelineMode(connection_));
  std::string& name = names_[shape][sql];
  if (name.empty()) {
    name = "adit_" + std::to_string(++prepared_);
    require(PQsendPrepare(connection_, name.c_str(), sql.c_str(), 0, nullptr));
    ++length_;
  }
  binary_formats_.resize(parameters.sizes.size(), 1);
  require(PQsendQueryPrepared(connection_, name.c_str(), static_cast<int>(parameters.values.size()),
                              parameters.values.data(), parameters.sizes.data(),
                              parameters.sizes.empty() ? nullptr : binary_formats_.data(), 0));
  return ++length_;
}

bool Queue::finish_unless_refused(size_t place) {
  if (std::exchange(length_, 0) == 0) return true;
  require(PQpipelineSync(connection_));
  Result failure;
  size_t results = 0;
  while (true) {
    Result result(PQgetResult(connection_));  // Null after each statement's.
    if (PQstatus(connection_) != CONNECTION_OK) require(0);
    if (!result) continue;
    if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) break;
    if (failure) continue;
    ++results;
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) failure = std::move(result);
  }
  require(PQexitPipelineMode(connection_));
  if (!failure) return true;
  names_.clear();  // Those after it were not prepared.
  try {
    expect(url_, connection_, failure.release(), PGRES_COMMAND_OK);
  } catch (const Error& error) {
    if (results != place || error.fault() != Fault::Refused) throw;
  }
  return false;
}

void Queue::require(int sent) {
  if (sent != 1) throw statement_error(url_, "", PQerrorMessage(connection_));
}

}  // namespace adit::postgresql

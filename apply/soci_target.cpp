#include "apply/soci_target.hpp"

#include <soci/soci.h>

namespace adit {
namespace {

void prepare(soci::statement& statement, const std::string& sql, const std::vector<std::string>& values) {
  for (const std::string& value : values) statement.exchange(soci::use(value));
  statement.alloc();
  statement.prepare(sql, soci::details::st_one_time_query);
  statement.define_and_bind();
}

}  // namespace

SociTarget::SociTarget(DatabaseUrl url, std::unique_ptr<soci::session> session)
    : url_(std::move(url)), dialect_(Dialect::named(url_.engine)), session_(std::move(session)) {}

SociTarget::~SociTarget() = default;

int64_t SociTarget::execute(const std::string& sql, const std::vector<std::string>& values) {
  try {
    soci::statement statement(*session_);
    prepare(statement, sql, values);
    statement.execute(true);
    return statement.get_affected_rows();
  } catch (const soci::soci_error& error) {
    throw translate(error);
  }
}

Target::Rows SociTarget::query(const std::string& sql, size_t width, const std::vector<std::string>& values) {
  try {
    std::vector<std::string> row(width);
    std::vector<soci::indicator> states(width);
    soci::statement statement(*session_);
    for (size_t index = 0; index < width; ++index) statement.exchange(soci::into(row[index], states[index]));
    prepare(statement, sql, values);
    statement.execute(false);
    Rows rows;
    while (statement.fetch()) {
      rows.push_back(row);
      for (std::string& value : row) value.clear();  // A NULL leaves its variable as it was.
    }
    return rows;
  } catch (const soci::soci_error& error) {
    throw translate(error);
  }
}

}  // namespace adit

#include "apply/odbc/trial.hpp"

#include <fmt/core.h>

#include "apply/odbc/statement.hpp"
#include "base/text.hpp"

namespace adit::odbc {
namespace {

/// Each profile spells these under the same names.
constexpr std::string_view sample_letters = "\u00e9\u20ac\U0001f600";
constexpr std::string_view sample_marks = "\n\r\n\\' x";
constexpr std::string_view sample_bytes("\x00\xff\n\\'\x00", 6);

bool passes_bytes(const Connection& connection, const std::string& sql) {
  HeldRows row{1};
  row.add(Slot::Bytes, sample_bytes);
  const Parameter parameter{0, Slot::Bytes};
  Statement statement(connection);
  statement.execute(sql, row, {&parameter, 1}, 0, 1);
  std::string answer;
  return statement.open_result() == 1 && statement.fetch() && statement.read(0, answer) && answer == "1";
}

/// What the driver alters; empty if nothing.
std::string altered_by(const Connection& connection) {
  const Profile& profile = connection.profile();
  const auto select = [&](const std::string& value) {
    return profile.statement("select", {{"value", value}});
  };
  const auto equal = [&](const std::string& given, const std::string& spelled) {
    return select(fmt::format("CASE WHEN {} = {} THEN 1 ELSE 0 END", given, spelled));
  };
  const std::string letters(sample_letters);
  const std::string spelled_letters = profile.statement("sample_letters");
  const std::string literal = profile.statement("literal", {{"quoted", enquote(letters, '\'')}});
  if (value_of(connection, equal(literal, spelled_letters)) != "1") return "names that are not ASCII";
  if (value_of(connection, equal(":1", spelled_letters), {letters}) != "1" ||
      value_of(connection, select(spelled_letters)) != letters)
    return "text that is not ASCII";
  const std::string marks(sample_marks);
  if (value_of(connection, equal(":1", profile.statement("sample_marks")), {marks}) != "1" ||
      value_of(connection, select(profile.statement("sample_marks"))) != marks)
    return "line ends, quotes or backslashes";
  return passes_bytes(connection, equal("?", profile.statement("sample_bytes"))) ? "" : "bytes";
}

}  // namespace

void try_driver(Connection& connection) {
  std::vector<std::string> flaws;
  for (const bool wide : {false, true}) {
    connection.set_wide(wide);
    try {
      flaws.push_back(altered_by(connection));
    } catch (const Error& error) {
      if (error.passing()) throw;
      flaws.push_back(fmt::format("or refuses the samples ({})", error.cause()));
    }
    if (flaws.back().empty()) return;
  }
  throw Error(
      Fault::BadSetting,
      fmt::format(
          "the driver of {} would not keep values as they are: as UTF-8 it alters {}, and as UTF-16 {}",
          connection.url().shown, flaws[0], flaws[1]),
      "use a database whose encoding is Unicode and the driver's Unicode build, and turn the driver's "
      "conversions off");
}

}  // namespace adit::odbc

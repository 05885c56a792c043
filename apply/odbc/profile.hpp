#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "ddlgen/dialect.hpp"

namespace adit::odbc {

/// How to work with one dialect's engine through an ODBC driver: a file of schemas/odbc.
struct Profile {
  /// Throws if the dialect has none.
  static const Profile& of(const Dialect& dialect);

  /// How the names begin that drivers give the engine.
  std::vector<std::string> products;
  /// Whether Adit's tests have run against the real engine.
  bool tested = false;
  /// For the connection string, to turn off what a driver would alter. Other drivers ignore them.
  std::map<std::string, std::string> keywords;
  /// Run once connected. What one of them returns is a statement too, and is run in its turn.
  std::vector<std::string> setup;
  /// Patterns, by name. Without `begin`, transactions are the driver's.
  std::map<std::string, std::string> statements;
  /// By kind: what makes a column's value of a parameter's text, where the engine does not do so exactly.
  std::map<std::string, std::string> parameters;
  /// Goes after the time of day of a timestamp in UTC.
  std::string utc;
  bool floats_as_text = false;
  /// Cancelling any statement interrupts the connection, and cancelling the one that runs is not safe.
  bool cancels_connection = false;
  /// By the engine's own error number, where the SQLSTATE does not tell.
  std::map<int, Fault> faults;

  /// Empty if the engine has no such statement.
  std::string statement(const std::string& name, const Blanks& blanks = {}) const;
};

}  // namespace adit::odbc

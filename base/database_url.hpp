#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace adit {

struct DatabaseUrl {
  /// "postgresql", "sqlite", "mysql", "odbc" or "oracle": names the source, the target and, but for ODBC, the
  /// dialect.
  std::string engine;
  /// What the client library takes: an absolute path, a URL or a connection string. It may hold a
  /// password.
  std::string address;
  /// The same for messages, without secrets.
  std::string shown;
  /// For a target: the dialect, where the engine does not name it; and whether its longer names may be used.
  std::string dialect;
  bool long_names = false;
  /// Of an Oracle source: the paths in MINE_DICTIONARY, MINE_ONLINE_LOGS and DATA_DIR; empty if unset.
  Path dictionary;
  Path online_logs;
  Path data_dir;

  /// Checks the form only, and touches no database. A relative path counts from `folder`.
  static DatabaseUrl parse(const std::string& text, const Path& folder);

  bool can_be_source() const { return engine != "odbc"; }
  bool can_be_target() const { return engine != "oracle"; }
};

/// Whether a URL's option of that name, in lower case, holds a secret.
bool names_a_secret(std::string_view option);

/// `url` with `***` for each password in it. It errs towards hiding more if the URL is malformed.
/// A password that is only `${NAME}` stays, being no secret.
std::string mask_secrets(std::string_view url);

}  // namespace adit

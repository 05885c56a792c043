#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace adit {

struct DatabaseUrl {
  /// "postgresql" or "sqlite": names the source, the target and the dialect.
  std::string engine;
  /// What the client library takes: an absolute path, or a URL. It may hold a password.
  std::string address;
  /// The same for messages, without secrets.
  std::string shown;

  /// Checks the form only, and touches no database. A relative path counts from `folder`.
  static DatabaseUrl parse(const std::string& text, const Path& folder);
};

/// Whether a URL's option of that name, in lower case, holds a secret.
bool names_a_secret(std::string_view option);

/// `url` with `***` for each password in it. It errs towards hiding more if the URL is malformed.
/// A password that is only `${NAME}` stays, being no secret.
std::string mask_secrets(std::string_view url);

}  // namespace adit

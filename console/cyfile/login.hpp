#pragma once

#include <optional>
#include <string>

#include "console/cyfile/conf.hpp"

namespace adit::cyfile {

/// A value for USER_ENCRYPT_PW. It differs each time.
std::string encrypt_password(const std::string& password, const std::string& key);
/// Throws if the key is another, or the value has been altered.
std::string decrypt_password(const std::string& value, const std::string& key);

/// A group's source, as MINE_DATABASE takes it.
struct Login {
  std::string url;
  /// The same without passwords, which is all that may be written down.
  std::string public_url;
};

/// `conf_file` is absolute, and `key` is that of `--key`.
Login login_of(const GroupConf& group, const Path& conf_file, const std::optional<std::string>& key);

}  // namespace adit::cyfile

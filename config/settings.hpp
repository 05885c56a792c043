#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/database_url.hpp"
#include "base/wait.hpp"

namespace adit {

struct Setting {
  enum class Type { Database, Folder, Size, Duration, Word };

  std::string_view name;
  Type type;
  std::string_view fallback;
  std::string_view meaning;
  /// For a word, the ones allowed, with ", " between them.
  std::string_view words = {};
  /// Whether each apply process has a value of its own.
  bool per_apply = false;
};

/// The one table of settings: it drives SET, SHOW, HELP and the reference page.
std::span<const Setting> all_settings();

/// The key of `[process.]NAME` as typed: the bare name, or `APPLY2.NAME` for a further apply process.
/// Throws if there is no such setting or process.
std::string setting_key(std::string_view process, std::string_view name);

/// One pipeline's settings. Values are kept as typed; `${NAME}` is expanded each time one is used.
class Settings {
 public:
  /// `ddc_file` is absolute; relative paths count from its folder.
  explicit Settings(Path ddc_file) : ddc_file_(std::move(ddc_file)) {}

  /// Checks the value's form, unless it depends on the environment. Empty restores the default.
  void set(const std::string& key, const std::string& value);

  /// Every key with its value or default, without secrets.
  std::vector<std::pair<std::string, std::string>> shown() const;

  bool has(const std::string& key) const { return values_.contains(key); }
  /// Throws if it is not set.
  DatabaseUrl database(const std::string& key) const;
  Path folder(const std::string& key) const;
  uint64_t size(const std::string& key) const;
  Milliseconds duration(const std::string& key) const;

  const Path& ddc_file() const { return ddc_file_; }
  Path data_dir() const { return folder("DATA_DIR"); }
  DatabaseUrl source() const { return database("MINE_DATABASE"); }
  /// The names of the apply processes that have a target: APPLY, APPLY2 and so on.
  std::vector<std::string> applies() const;
  DatabaseUrl target(const std::string& apply) const {
    return database(setting_key(apply, "APPLY_DATABASE"));
  }

 private:
  std::string unexpanded(const std::string& key) const;
  std::string value(const std::string& key) const;

  Path ddc_file_;
  std::map<std::string, std::string> values_;
};

}  // namespace adit

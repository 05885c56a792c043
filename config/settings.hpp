#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/database_url.hpp"
#include "base/error.hpp"
#include "base/network.hpp"
#include "base/wait.hpp"

namespace adit {

struct Setting {
  /// A secret is never shown, nor is the password of a database or URL.
  enum class Type { Database, Folder, File, Size, Duration, Word, Count, Address, Text, Url, Secret };
  /// Who uses it, and so who has to take up a new value.
  enum class Owner {
    Mine,
    /// Each apply process has a value of its own.
    EachApply,
    /// A process may have a value of its own, and otherwise has the common one.
    AnyProcess,
    Console,
  };

  std::string_view name;
  Type type;
  std::string_view fallback;
  std::string_view meaning;
  /// For a word, the ones allowed, with ", " between them.
  std::string_view words = {};
  Owner owner = Owner::Mine;
};

/// The one table of settings: it drives SET, SHOW, HELP and the reference page.
std::span<const Setting> all_settings();

/// Throws if there is no such setting.
const Setting& setting_of(std::string_view key);

/// A value of that key as it may be shown.
std::string masked_value(std::string_view key, const std::string& value);

/// Such as `30s` or `7d`. `name` says in an error what it was for.
Milliseconds parse_duration(const std::string& name, const std::string& text);

/// Values by key that win over those of the DDC file. An empty one stands for the default.
using Overrides = std::map<std::string, std::string>;

/// The key of `[process.]NAME` as typed: the bare name, or `APPLY2.NAME` for a process's own value.
/// Throws if there is no such setting or process.
std::string setting_key(std::string_view process, std::string_view name);

/// For what only mine's side can do, in a DDC file with APPLY_FROM.
Error only_applies(const Path& ddc_file);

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
  /// Of a folder or a file.
  Path folder(const std::string& key) const;
  std::string text(const std::string& key) const { return value(key); }
  /// Printable ASCII without spaces.
  std::string secret(const std::string& key) const;
  Address address(const std::string& key) const { return Address::parse(value(key), key); }
  uint64_t size(const std::string& key) const;
  Milliseconds duration(const std::string& key) const;
  /// In upper case.
  std::string word(const std::string& key) const;
  uint64_t count(const std::string& key) const;
  /// The key that holds for a process: its own if that is set, or else `name`.
  std::string key_for(const std::string& process, const std::string& name) const;
  /// Differs between two settings if the process has to begin its work anew to go from one to the other.
  std::string fingerprint(const std::string& process) const;

  const Path& ddc_file() const { return ddc_file_; }
  Path data_dir() const { return folder("DATA_DIR"); }
  /// Whether mine runs elsewhere, and this DDC file only applies.
  bool is_far() const { return has("APPLY_FROM"); }
  DatabaseUrl source() const { return database("MINE_DATABASE"); }
  /// The names of the apply processes that have a target: APPLY, APPLY2 and so on.
  std::vector<std::string> applies() const;
  /// A disabled apply is not started or waited for, but the trail is kept for it.
  bool is_disabled(const std::string& process) const;
  std::vector<std::string> enabled_applies() const;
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

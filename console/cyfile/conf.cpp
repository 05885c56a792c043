#include "console/cyfile/conf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "console/cyfile/scanner.hpp"

namespace adit::cyfile {
namespace {

constexpr size_t largest_conf = size_t{4} << 20;
constexpr size_t longest_value = 4096;
constexpr size_t longest_group_name = 64;
constexpr size_t longest_prefix = 128;
/// Each is a process, and on PostgreSQL a replication slot.
constexpr size_t most_groups = 256;

struct ConfKey {
  enum class Sort { Text, Secret, Prefix, Protocol, Flag, Number, Megabytes, Tables, Group };

  std::string_view name;
  Sort sort;
  std::string_view fallback = {};
  int64_t least = 0;
  int64_t greatest = 0;
};
using Sort = ConfKey::Sort;

constexpr ConfKey conf_keys[] = {
    {"GROUP_NAME", Sort::Group},
    {"CAPTURE_TABLE", Sort::Tables},
    {"DSN", Sort::Text},
    {"PROTOCOL", Sort::Protocol, "DA"},
    {"HOST_IP", Sort::Text},
    {"HOST_PORT", Sort::Number, "", 1, 65535},
    {"USER_ID", Sort::Text},
    {"USER_PW", Sort::Secret},
    {"USER_ENCRYPT_PW", Sort::Text},
    {"DATA_FILE_PATH", Sort::Text},
    {"DATA_FILE_PREFIX", Sort::Prefix, "cyfile"},
    {"DATA_FILE_SIZE", Sort::Megabytes, "100", 30, 4096},
    {"UPDATE_BEFORE_VALUE", Sort::Flag, "0"},
    {"NODDL", Sort::Flag, "0"},
    {"TRANS_SORT_AREA_SIZE", Sort::Megabytes, "", 10, 1'000'000},
    {"TRANS_FILE_PATH", Sort::Text},
    {"READ_LOG_BLOCK_COUNT", Sort::Number, "40960", 100, 2'000'000},
    {"LOG_CAPTURE_INTERVAL_1", Sort::Number, "200", 1, 1'000'000},
    {"LOG_CAPTURE_INTERVAL_2", Sort::Number, "1000", 1, 1'000'000},
};

const ConfKey* find_conf_key(std::string_view name) {
  const auto* found =
      std::ranges::find_if(conf_keys, [&](const ConfKey& key) { return same_ignoring_case(key.name, name); });
  return found == std::end(conf_keys) ? nullptr : found;
}

class ConfParser {
 public:
  ConfParser(std::string_view text, const std::string& file) : scanner_(text, file), file_(file) {}

  std::vector<GroupConf> run() {
    while (!scanner_.done()) {
      if (scanner_.accept(';')) continue;
      in_group_&& scanner_.accept('}') ? end_group() : assignment();
    }
    if (in_group_) throw scanner_.mistake("the group " + groups_.back().name + " has no }", "close it");
    if (groups_.empty()) {
      throw Error(Fault::BadSetting, file_ + " has no group",
                  "add one, such as GROUP_NAME = GROUP1 { CAPTURE_TABLE = schema.table }");
    }
    for (GroupConf& group : groups_) inherit(group);
    return std::move(groups_);
  }

 private:
  void assignment() {
    const std::string word = scanner_.word();
    const ConfKey* key = find_conf_key(word);
    const Error no_assignment = scanner_.mistake(
        key != nullptr ? fmt::format("{} has no = after it", key->name) : "expected KEY = value",
        "write one on each line, and put a value with spaces or marks in quotes");
    if (word.empty() || !scanner_.accept('=')) throw Error(no_assignment);
    if (key == nullptr) throw unknown_key(word);
    if (key->sort == Sort::Group) return begin_group();
    if (key->sort == Sort::Tables) return list_tables();
    std::map<std::string, std::string>& values = in_group_ ? groups_.back().values : globals_;
    const std::string value = value_of(*key);
    if (values.try_emplace(std::string(key->name), value).first->second != value)
      throw scanner_.mistake(fmt::format("{} has another value above", key->name), "remove one of them");
    if (values.contains("USER_PW") && values.contains("USER_ENCRYPT_PW"))
      throw scanner_.mistake("USER_PW and USER_ENCRYPT_PW are both given", "remove one of them");
  }

  /// A word that resembles no key may be a password that has slipped onto a line of its own.
  Error unknown_key(const std::string& word) const {
    std::vector<std::string> names;
    for (const ConfKey& key : conf_keys) names.emplace_back(key.name);
    const std::string hint = suggestion(word, names);
    const bool shown = !hint.empty() || (word.size() < 64 && word == upper(word) && is_group_name(word));
    return scanner_.mistake(shown ? "there is no key " + word : "there is no such key",
                            hint + "use one of " + join(names, ", "));
  }

  std::string value_of(const ConfKey& key) {
    auto [text, quoted] = scanner_.value([](std::string_view word) { return find_conf_key(word) != nullptr; },
                                         key.sort == Sort::Text || key.sort == Sort::Secret);
    if (!quoted && key.sort != Sort::Secret && text.ends_with(';'))
      text = std::string(trim(text.substr(0, text.size() - 1)));
    const auto refusal = [&](const std::string& what, const std::string& cure) {
      return scanner_.mistake(fmt::format("{} {}", key.name, what), cure);
    };
    if (text.empty() && !(quoted && key.sort == Sort::Secret))
      throw refusal("has no value", "give it one, in quotes if it begins with #; or remove the line");
    if (text.size() > longest_value) throw refusal("is longer than 4096 bytes", "shorten it");
    if (!is_clean_text(text)) throw refusal("is not UTF-8", "save the file as UTF-8");
    if (key.sort == Sort::Text || key.sort == Sort::Secret) return text;

    const std::string shown =
        fmt::format("cannot be '{}'", cut_to(text.substr(0, text.find_first_of("=:")), 40));
    if (key.sort == Sort::Prefix) {
      if (text.size() <= longest_prefix && text.find_first_of("/${") == std::string::npos) return text;
      throw refusal(shown, "use up to 128 bytes without / $ or {; DATA_FILE_PATH names the folder");
    }
    std::string word = upper(trim(text.substr(0, text.find('#'))));
    if (key.sort == Sort::Protocol) {
      if (word == "DA" || word == "TCP") return word;
      throw refusal(shown, "write DA for the local socket, or TCP");
    }
    if (key.sort == Sort::Flag) {
      if (word == "1" || word == "YES" || word == "TRUE" || word == "ON") return "1";
      if (word == "0" || word == "NO" || word == "FALSE" || word == "OFF") return "0";
      throw refusal(shown, "write 0 or 1");
    }
    if (key.sort == Sort::Megabytes && (word.ends_with("MB") || word.ends_with('M')))
      word.resize(word.rfind('M'));
    const std::optional<int64_t> number = to_integer(trim(word));
    if (number && *number >= key.least && *number <= key.greatest) return std::to_string(*number);
    throw refusal(shown,
                  fmt::format("write a whole number{} from {} to {}",
                              key.sort == Sort::Megabytes ? " of megabytes" : "", key.least, key.greatest));
  }

  void begin_group() {
    if (in_group_)
      throw scanner_.mistake("the group " + groups_.back().name + " has no }",
                             "close it before the next begins");
    const std::string name = scanner_.word();
    if (!is_group_name(name) || !scanner_.accept('{')) {
      throw scanner_.mistake(
          "GROUP_NAME needs a name, and then {",
          "use up to 64 bytes of letters, digits, _ and -, as in GROUP_NAME = GROUP1 { … }");
    }
    if (std::ranges::any_of(groups_,
                            [&](const GroupConf& other) { return same_ignoring_case(other.name, name); }))
      throw scanner_.mistake("there is already a group " + name, "give it another name");
    if (groups_.size() == most_groups) throw scanner_.mistake("there are over 256 groups", "join some");
    groups_.push_back({name});
    listed_.clear();
    in_group_ = true;
  }

  void end_group() {
    if (groups_.back().tables.empty())
      throw scanner_.mistake("the group " + groups_.back().name + " has no table", "add CAPTURE_TABLE");
    in_group_ = false;
  }

  void list_tables() {
    if (!in_group_)
      throw scanner_.mistake("CAPTURE_TABLE is outside any group", "put it within GROUP_NAME = name { … }");
    const bool bracketed = scanner_.accept('(');
    while (!bracketed || !scanner_.accept(')')) {
      const ListedTable table{scanner_.table(), scanner_.accept_on_line("NODDL")};
      // Other spellings of one table are found when the source is asked.
      if (!listed_.insert(table.name.text()).second)
        throw scanner_.mistake(table.name.text() + " is listed twice in this group", "remove one");
      groups_.back().tables.push_back(table);
      if (!scanner_.accept(',') && !bracketed) return;
    }
  }

  void inherit(GroupConf& group) const {
    const bool has_password = group.has("USER_PW") || group.has("USER_ENCRYPT_PW");
    for (const auto& global : globals_) {
      if (!has_password || !global.first.ends_with("_PW")) group.values.insert(global);
    }
    if (group.has("DSN")) return;
    throw Error(Fault::BadSetting, fmt::format("{}: the group {} has no DSN", file_, group.name),
                "write DSN = sqlite:PATH, postgresql://host/database, or a PostgreSQL database's name");
  }

  Scanner scanner_;
  std::string file_;
  std::map<std::string, std::string> globals_;
  std::vector<GroupConf> groups_;
  bool in_group_ = false;
  /// The present group's tables, as they are spelled.
  std::set<std::string> listed_;
};

}  // namespace

std::string GroupConf::text(const std::string& key) const {
  return has(key) ? values.at(key) : std::string(find_conf_key(key)->fallback);
}

int64_t GroupConf::number(const std::string& key) const {
  return to_integer(text(key)).value_or(0);
}

bool is_group_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_group_name && name[0] != '-' && is_clean_text(name) &&
         std::ranges::all_of(name, is_word_byte);
}

std::vector<GroupConf> parse_conf(std::string_view bytes, const std::string& file) {
  if (bytes.size() > largest_conf)
    throw Error(Fault::Limit, file + " is larger than 4 MB", "name a cyfile.conf with --conf");
  std::string text;
  try {
    text = plain_text(bytes);
  } catch (const Error& error) {
    throw error.within(file);
  }
  return ConfParser(text, file).run();
}

std::vector<GroupConf> read_conf(const Path& file) {
  const std::optional<File> opened = File::open_if_present(file);
  if (!opened)
    throw Error(Fault::File, "there is no file " + file.string(), "write it, or name another with --conf");
  std::string bytes;
  opened->read_at(0, std::min<uint64_t>(opened->size(), largest_conf + 1), bytes);
  return parse_conf(bytes, file.string());
}

std::vector<Subject> parse_table_names(std::string_view text) {
  Scanner scanner(text, "");
  std::vector<Subject> names;
  do {
    names.push_back(scanner.table());
    scanner.accept(',');
  } while (!scanner.done());
  return names;
}

}  // namespace adit::cyfile

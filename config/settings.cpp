#include "config/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit {
namespace {

using Type = Setting::Type;
using Owner = Setting::Owner;

constexpr Setting settings[] = {
    {"MINE_DATABASE", Type::Database, "",
     "The source: `sqlite:PATH`, `postgresql://…`, `mysql://…` or `oracle-redo:FOLDER`."},
    {"MINE_DICTIONARY", Type::File, "",
     "Oracle: the file that names its tables and columns; `ORACLE SQL DICTIONARY` prints the script that "
     "exports it."},
    {"MINE_ONLINE_LOGS", Type::Folder, "",
     "Oracle: the folder of its online logs, which mine then follows as they are written; unset, it reads "
     "only archived logs. This has not been verified against Oracle."},
    {"APPLY_DATABASE", Type::Database, "",
     "The target; unset, nothing is applied. `APPLY2.APPLY_DATABASE` adds a second apply process.", "",
     Owner::EachApply},
    {"APPLY_ENABLED", Type::Word, "YES", "`NO` while the apply is disabled; see DISABLE.", "YES, NO",
     Owner::EachApply},
    {"APPLY_DIALECT", Type::Word, "", "Which database an `odbc:` target is. Other targets ignore it.",
     "POSTGRESQL, SQLITE, MYSQL, ORACLE, SQLSERVER, SNOWFLAKE, DUCKDB", Owner::EachApply},
    {"ORACLE_NAME_BYTES", Type::Word, "30",
     "The longest name in Oracle's DDL: `30`, or `128` for Oracle 12.2 and later.", "30, 128",
     Owner::EachApply},
    {"APPLY_START_SCN", Type::Text, "",
     "An apply whose target has no position yet begins after this commit SCN; unset, with the oldest trail "
     "file.",
     "", Owner::EachApply},
    {"APPLY_HISTORY", Type::Duration, "",
     "Apply lists each transaction in the target's `adit_history`, for this long; unset, it lists none.", "",
     Owner::EachApply},
    {"MESH", Type::Word, "AUTO",
     "Whether the apply is a link of a mesh. With `AUTO` it finds out; with `NO` it marks nothing with an "
     "origin, "
     "and applies every transaction.",
     "AUTO, YES, NO", Owner::EachApply},
    {"MESH_NODE", Type::Text, "",
     "What LIST LINKS and `adit_history` call the source. By default its host, port and database."},
    {"APPLY_SHARE", Type::Text, "",
     "`2/3` makes the apply take the second of three shares of the tables; unset, it takes all. Commits are "
     "then whole within a share only.",
     "", Owner::EachApply},
    {"APPLY_FROM", Type::Url, "",
     "Where the applies read the trail, if mine runs on another machine: `https://host:port`, `nats://…`, or "
     "a folder "
     "that "
     "is a copy or a mount of mine's `DATA_DIR/trail`."},
    {"READER_NAME", Type::Text, "",
     "With `APPLY_FROM`: how mine knows this side. By default the machine's name and six digits."},
    {"STAGE_RETENTION", Type::Duration, "",
     "Apply purges the stage rows that are older than this, once every consumer has read them; unset, it "
     "purges nothing.",
     "", Owner::EachApply},
    {"RETRY_TIME", Type::Duration, "5s",
     "How long apply waits before it tries a mirror's change again, under the conflict handler `RETRY`.", "",
     Owner::EachApply},
    {"DATA_DIR", Type::Folder, "",
     "Trail, state and logs. By default the DDC file's name with `.adit` for `.ddc`."},
    {"CSV_DIR", Type::Folder, "", "Where mine writes CSV files; unset, it writes none."},
    {"CSV_FORMAT", Type::Word, "TABLE", "The layout of CSV files: `TABLE`, `SPREADSHEET` or `CYFILE`.",
     "TABLE, SPREADSHEET, CYFILE"},
    {"CSV_FILE_AGE", Type::Duration, "5s",
     "How long a running mine gathers changes before its CSV files appear. `CYFILE` files do not wait for "
     "it."},
    {"CSV_FILE_SIZE", Type::Size, "256MB",
     "The CSV files appear sooner once together they hold this much. With `CYFILE`, the size of a data "
     "file."},
    {"CYFILE_NAME", Type::Text, "cyfile.GROUP1",
     "What the names of `CYFILE` files begin with: a prefix, a dot and a group."},
    {"CYFILE_BEFORE_VALUES", Type::Word, "NO",
     "With `YES`, an update in `CYFILE` files has the old values too.", "NO, YES"},
    {"TRAIL_FILE_SIZE", Type::Size, "64MB",
     "Mine starts a new trail file at the first commit past this size."},
    {"TRAIL_FILE_AGE", Type::Duration, "1h", "It also starts one at the first commit past this age."},
    {"TRAIL_KEEP", Type::Duration, "0s",
     "Trail files that every reader has passed stay until they are this old, as far as half of "
     "`TRAIL_MAX_SIZE` has room for them."},
    {"TRAIL_MAX_SIZE", Type::Size, "20GB",
     "Mine waits for its readers, and the source keeps its log, while the full trail files hold this much. "
     "The load streams may hold as much again before further loads wait."},
    {"LOAD_STREAMS", Type::Count, "1",
     "PostgreSQL: how many tables mine loads at the same time, each on a replication connection of its own."},
    {"TRAIL_BROKER", Type::Url, "",
     "`nats://host:port,…[/subject]`: mine also puts the trail into a JetStream stream there, for applies "
     "with that `APPLY_FROM`."},
    {"MINE_LISTEN_INTERFACE", Type::Address, "",
     "The `host:port` at which a started mine serves HTTP; unset, it serves nothing. Off loopback it needs a "
     "certificate and a token."},
    {"NETWORK_TOKEN", Type::Secret, "",
     "The secret that mine asks of its clients. Unset, on loopback, it is the one in `DATA_DIR/token`."},
    {"NETWORK_CERTIFICATE", Type::File, "",
     "A PEM file. For mine, its certificate, with any intermediate ones after it. For an apply on another "
     "machine, the certificates that it trusts; unset, those of the system."},
    {"NETWORK_KEY", Type::File, "", "A PEM file with the private key of mine's certificate."},
    {"NETWORK_TIMEOUT", Type::Duration, "30s", "After this much silence, the other machine counts as gone."},
    {"MINE_ENGINE", Type::Word, "LOGICAL",
     "PostgreSQL: with `LOGICAL` the server decodes its log; with `WAL` mine does, as far as it can.",
     "LOGICAL, WAL"},
    {"BACKLOG_BATCH_SIZE", Type::Size, "256MB",
     "PostgreSQL: mine reads a backlog through SQL, at most this much log at a time; with 0KB it always "
     "streams."},
    {"POLL_INTERVAL", Type::Duration, "200ms",
     "SQLite: the longest that mine waits between two looks at the source. A write to its file ends the "
     "wait."},
    {"POLL_IDLE_INTERVAL", Type::Duration, "200ms", "The same after ten looks that found nothing."},
    {"LOCK_WAIT", Type::Duration, "30s",
     "How long PREPARE and UNPREPARE keep trying for a lock on the source.", "", Owner::Console},
    {"HEALTH_MAX_LAG", Type::Duration, "5m",
     "HEALTHCHECK finds a fault if a process is further behind than this.", "", Owner::Console},
    {"HEALTH_MAX_RETAINED", Type::Size, "5GB",
     "HEALTHCHECK finds a fault if the source keeps more log than this for the pipeline.", "",
     Owner::Console},
    {"HEALTH_MIN_FREE", Type::Size, "500MB",
     "HEALTHCHECK finds a fault if a disk that Adit writes to has less room than this.", "", Owner::Console},
    {"LOG_LEVEL", Type::Word, "INFO",
     "What a process logs: `ERROR`, `WARNING`, `INFO` or `DEBUG`. `MINE.LOG_LEVEL` sets it for one process.",
     "ERROR, WARNING, INFO, DEBUG", Owner::AnyProcess},
    {"LOG_FILE_SIZE", Type::Size, "20MB", "A process starts a new log file at this size.", "",
     Owner::AnyProcess},
    {"LOG_FILE_COUNT", Type::Count, "5", "How many log files each process keeps.", "", Owner::AnyProcess},
};

struct Unit {
  std::string_view name;
  int64_t factor;
};

int64_t quantity(const std::string& key, const std::string& text, std::initializer_list<Unit> units,
                 const char* example) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<int64_t> number = to_integer(text.substr(0, digits));
  for (const Unit& unit : units) {
    if (number && *number <= 1'000'000 &&
        same_ignoring_case(trim(std::string_view(text).substr(digits)), unit.name)) {
      return *number * unit.factor;
    }
  }
  throw Error(Fault::BadSetting, fmt::format("{} cannot be '{}'", key, mask_secrets(text)),
              fmt::format("write a whole number up to 1000000 and a unit, such as {}", example));
}

}  // namespace

std::span<const Setting> all_settings() {
  return settings;
}

const Setting& setting_of(std::string_view key) {
  const std::string name = upper(key.substr(key.find('.') + 1));
  const auto* found = std::ranges::find(settings, name, &Setting::name);
  if (found != std::end(settings)) return *found;
  std::vector<std::string> names;
  for (const Setting& setting : settings) names.emplace_back(setting.name);
  throw Error(Fault::Syntax, "there is no setting " + name,
              suggestion(name, names) + "SHOW ALL lists the settings");
}

std::string masked_value(std::string_view key, const std::string& value) {
  const Setting::Type type = setting_of(key).type;
  if (type == Setting::Type::Database || type == Setting::Type::Url) return mask_secrets(value);
  const bool only_named = value.starts_with("${") && value.find('}') == value.size() - 1;
  return type != Setting::Type::Secret || value.empty() || only_named ? value : "***";
}

std::string setting_key(std::string_view process, std::string_view name) {
  const Setting& setting = setting_of(name);
  const std::string owner = upper(process);
  if (setting.owner == Owner::AnyProcess && (owner == "MINE" || owner == "APPLY"))
    return fmt::format("{}.{}", owner, setting.name);
  if (owner.empty() || owner == "*" || owner == "APPLY" ||
      (owner == "MINE" && setting.owner != Owner::EachApply)) {
    return std::string(setting.name);
  }
  if (setting.owner != Owner::EachApply && setting.owner != Owner::AnyProcess) {
    throw Error(Fault::Syntax, fmt::format("{} has one value for the whole pipeline", setting.name),
                fmt::format("leave out '{}.'", process));
  }
  if (!owner.starts_with("APPLY") || owner.size() > 32 ||
      owner.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos) {
    throw Error(Fault::Syntax, fmt::format("{} cannot be the name of an apply process", process),
                "use APPLY followed by up to 27 letters or digits, such as APPLY2");
  }
  return fmt::format("{}.{}", owner, setting.name);
}

Error only_applies(const Path& ddc_file) {
  return {Fault::NotConfigured, ddc_file.string() + " has APPLY_FROM, so it only applies",
          "run that on mine's machine; the tables and their rules come from there"};
}

void Settings::set(const std::string& key, const std::string& value) {
  Settings changed = *this;
  changed.values_[key] = value;
  const Setting& setting = setting_of(key);
  if (value.empty()) {
    changed.values_.erase(key);
  } else if (value.find("${") != std::string::npos) {
    // Checked when it is used.
  } else if (setting.type == Setting::Type::Database) {
    // Alone, since a setting that goes with it may depend on the environment.
    Settings alone(ddc_file_);
    alone.values_[key] = value;
    alone.database(key);
  } else if (setting.type == Setting::Type::Size) {
    changed.size(key);
  } else if (setting.type == Setting::Type::Duration) {
    // The other machine speaks twice a second.
    if (changed.duration(key) < Milliseconds(1000) && key == "NETWORK_TIMEOUT")
      throw Error(Fault::BadSetting, "NETWORK_TIMEOUT cannot be below a second", "write 1s or more");
  } else if (setting.type == Setting::Type::Word) {
    changed.word(key);
  } else if (setting.type == Setting::Type::Count) {
    changed.count(key);
  } else if (setting.name == "APPLY_START_SCN" && to_integer(value).value_or(-1) < 0) {
    throw Error(Fault::BadSetting, fmt::format("{} cannot be '{}'", key, mask_secrets(value)),
                "write a commit SCN, as WAIT prints it");
  } else if (setting.type == Setting::Type::Address) {
    changed.address(key);
  } else if (setting.type == Setting::Type::Secret) {
    changed.secret(key);
  }
  *this = std::move(changed);
}

std::vector<std::pair<std::string, std::string>> Settings::shown() const {
  std::vector<std::pair<std::string, std::string>> lines;
  for (const Setting& setting : settings) {
    const auto show = [&](const std::string& key) {
      lines.emplace_back(key, masked_value(key, unexpanded(key)));
    };
    show(std::string(setting.name));
    for (const auto& entry : values_) {
      if (entry.first.ends_with(fmt::format(".{}", setting.name))) show(entry.first);
    }
  }
  return lines;
}

std::string Settings::unexpanded(const std::string& key) const {
  if (const auto found = values_.find(key); found != values_.end()) return found->second;
  if (key != "DATA_DIR") return std::string(setting_of(key).fallback);
  return (ddc_file_.extension() == ".ddc" ? ddc_file_.stem() : ddc_file_.filename()).string() + ".adit";
}

std::string Settings::value(const std::string& key) const {
  std::string text = unexpanded(key);
  for (size_t at = text.find("${"); at != std::string::npos; at = text.find("${", at)) {
    const size_t end = text.find('}', at);
    if (end == std::string::npos) throw Error(Fault::BadSetting, key + " has a ${ without its }", "close it");
    const std::string name = text.substr(at + 2, end - at - 2);
    const char* content = std::getenv(name.c_str());
    if (content == nullptr) {
      throw Error(Fault::BadSetting,
                  fmt::format("{} uses ${{{}}}, which is not in the environment", key, name),
                  "export it before running adit");
    }
    text.replace(at, end + 1 - at, content);
    at += std::string_view(content).size();
  }
  return text;
}

DatabaseUrl Settings::database(const std::string& key) const {
  if (key == "MINE_DATABASE" && !has(key) && is_far()) throw only_applies(ddc_file_);
  if (!has(key)) {
    throw Error(Fault::NotConfigured, fmt::format("{} is not set in {}", key, ddc_file_.string()),
                fmt::format("run SET {0} sqlite:PATH or SET {0} postgresql://user@host/database", key));
  }
  DatabaseUrl url = DatabaseUrl::parse(value(key), ddc_file_.parent_path());
  if (key == "MINE_DATABASE" && !url.can_be_source()) {
    throw Error(Fault::BadUrl, url.shown + " cannot be a source: ODBC has no log of changes to read",
                "name the database by its own URL: sqlite:, postgresql://, mysql:// or oracle-redo:");
  }
  if (key != "MINE_DATABASE" && !url.can_be_target()) {
    throw Error(Fault::BadUrl, url.shown + " cannot be a target: redo logs are only read",
                "use sqlite:, postgresql://, mysql:// or odbc:");
  }
  if (url.engine == "oracle") {
    if (has("MINE_DICTIONARY")) url.dictionary = folder("MINE_DICTIONARY");
    if (has("MINE_ONLINE_LOGS")) url.online_logs = folder("MINE_ONLINE_LOGS");
    url.data_dir = data_dir();
  }
  if (url.engine == "odbc") {
    const std::string process = key.substr(0, key.find('.') + 1);
    if (has(process + "APPLY_DIALECT")) url.dialect = lower(word(process + "APPLY_DIALECT"));
    url.long_names = word(process + "ORACLE_NAME_BYTES") == "128";
  }
  return url;
}

Path Settings::folder(const std::string& key) const {
  // The empty last part gives every spelling one trailing slash, which parent_path removes.
  return (ddc_file_.parent_path() / value(key) / "").lexically_normal().parent_path();
}

std::string Settings::secret(const std::string& key) const {
  constexpr size_t longest = 1000;
  std::string text = value(key);
  const auto printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (!text.empty() && text.size() <= longest && std::ranges::all_of(text, printable)) return text;
  throw Error(Fault::BadSetting, key + " is empty, too long, or has a character that cannot be sent",
              fmt::format("use up to {} ASCII letters, digits and signs, without spaces", longest));
}

uint64_t Settings::size(const std::string& key) const {
  return quantity(key, value(key), {{"KB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}}, "512KB, 64MB or 2GB");
}

Milliseconds parse_duration(const std::string& name, const std::string& text) {
  return Milliseconds(quantity(name, text,
                               {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}},
                               "200ms, 30s, 5m, 2h or 7d"));
}

Milliseconds Settings::duration(const std::string& key) const {
  return parse_duration(key, value(key));
}

std::string Settings::word(const std::string& key) const {
  std::string text = upper(value(key));
  const std::string_view words = setting_of(key).words;
  if (text.find(',') == std::string::npos &&
      fmt::format(", {}, ", words).find(", " + text + ", ") != std::string::npos)
    return text;
  throw Error(Fault::BadSetting, fmt::format("{} cannot be '{}'", key, mask_secrets(value(key))),
              fmt::format("use {}", words));
}

uint64_t Settings::count(const std::string& key) const {
  const int64_t number = to_integer(value(key)).value_or(0);
  if (number >= 1 && number <= 1000) return number;
  throw Error(Fault::BadSetting, fmt::format("{} cannot be '{}'", key, mask_secrets(value(key))),
              "write a whole number from 1 to 1000");
}

std::string Settings::key_for(const std::string& process, const std::string& name) const {
  const std::string own = setting_key(process, name);
  return has(own) ? own : name;
}

std::string Settings::fingerprint(const std::string& process) const {
  const bool mines = process == "MINE";
  // On a far side the applies do mine's part too, and keep the trail.
  const bool keeps_trail = mines || is_far();
  std::string text = keeps_trail ? join(applies(), " ") : "";
  for (const Setting& setting : settings) {
    if (setting.owner == Owner::Mine ? keeps_trail : setting.owner == Owner::EachApply && !mines)
      text.append("\n").append(
          unexpanded(setting_key(setting.owner == Owner::Mine ? "MINE" : process, setting.name)));
  }
  text.append("\n").append(unexpanded("MESH_NODE"));
  return text;
}

bool Settings::is_disabled(const std::string& process) const {
  return process.starts_with("APPLY") && word(setting_key(process, "APPLY_ENABLED")) == "NO";
}

std::vector<std::string> Settings::enabled_applies() const {
  std::vector<std::string> names = applies();
  std::erase_if(names, [this](const std::string& name) { return is_disabled(name); });
  return names;
}

std::vector<std::string> Settings::applies() const {
  std::vector<std::string> names;
  if (has("APPLY_DATABASE")) names.emplace_back("APPLY");
  for (const auto& entry : values_) {
    if (entry.first.ends_with(".APPLY_DATABASE"))
      names.push_back(entry.first.substr(0, entry.first.find('.')));
  }
  return names;
}

}  // namespace adit

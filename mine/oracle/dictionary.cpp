#include "mine/oracle/dictionary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "change/table_json.hpp"

namespace adit::oracle {
namespace {

constexpr const char* export_again = "export it with the script that ORACLE SQL DICTIONARY prints";

[[noreturn]] void refuse_dictionary(const std::string& cause, const std::string& cure = export_again) {
  throw Error(Fault::BadSetting, cause, cure);
}

/// A member that is a whole number; absent or null, it is `fallback` if there is one.
template <typename Number>
Number number_in(const nlohmann::json& row, const char* key, std::optional<Number> fallback = std::nullopt) {
  const auto member = row.find(key);
  if (member == row.end() || member->is_null()) {
    if (!fallback) refuse_dictionary(fmt::format("it lacks \"{}\"", key));
    return *fallback;
  }
  // Flags may have 128 bits, the low ones first.
  const nlohmann::json& value = member->is_array() && !member->empty() ? member->front() : *member;
  const bool fits = value.is_number_unsigned()
                        ? std::in_range<Number>(value.get<uint64_t>())
                        : value.is_number_integer() && std::in_range<Number>(value.get<int64_t>());
  if (!fits) {
    refuse_dictionary(fmt::format("a \"{}\" in it is {}, which is no plain whole number, or is out of range",
                                  key, cut_to(value.dump(), 40)));
  }
  return value.get<Number>();
}

std::string name_in(const nlohmann::json& row) {
  std::string name = row.at("name").get<std::string>();
  if (name.empty() || !is_clean_text(name)) refuse_dictionary("a name in it is empty, or has a NUL");
  return name;
}

/// Of `+02:00`; nothing for a region.
std::optional<int> zone_minutes(const std::string& zone) {
  if (zone == "UTC" || zone == "GMT") return 0;
  if (zone.size() != 6 || (zone[0] != '+' && zone[0] != '-') || zone[3] != ':') return std::nullopt;
  const std::optional<int64_t> hours = to_integer(zone.substr(1, 2));
  const std::optional<int64_t> minutes = to_integer(zone.substr(4));
  if (!hours || !minutes) return std::nullopt;
  return static_cast<int>((zone[0] == '-' ? -1 : 1) * (*hours * 60 + *minutes));
}

/// Takes the rows of the system tables one by one, in any order, so that the document is never held whole.
class DictionaryRows {
 public:
  void take(const std::string& list, const nlohmann::json& row) {
    const auto id = [&](const char* key) { return number_in<uint32_t>(row, key); };
    constexpr int table_type = 2;
    if (list == "sys-user") {
      users_[id("user")] = name_in(row);
    } else if (list == "sys-obj" && id("type") == table_type) {
      DictionaryTable& table = tables_[id("obj")];
      table.object = id("obj");
      table.name.table = name_in(row);
      table.flags = number_in<uint64_t>(row, "flags", 0);
      owners_[table.object] = id("owner");
      add_segment(table.object, row);
    } else if (list == "sys-tab") {
      tables_[id("obj")].property = number_in<uint64_t>(row, "property", 0);
      tables_[id("obj")].cluster_columns = number_in<int>(row, "clu-cols", 0);
    } else if (list == "sys-col") {
      tables_[id("obj")].columns.push_back(column_in(row));
    } else if (list == "sys-cdef") {
      constexpr int primary_key = 2;
      constexpr int all_columns_logged = 17;
      if (id("type") == primary_key) primary_keys_.insert(id("con"));
      if (id("type") == all_columns_logged) tables_[id("obj")].logs_all_columns = true;
    } else if (list == "sys-ccol") {
      constraints_.emplace(std::pair(id("obj"), number_in<int>(row, "int-col")), id("con"));
    } else if (list == "sys-ecol") {
      defaults_.emplace(id("tab-obj"), number_in<int>(row, "col-num"));
    } else if (list == "sys-tabpart" || list == "sys-tabcompart" || list == "sys-tabsubpart") {
      parents_[id("obj")] = id(list == "sys-tabsubpart" ? "p-obj" : "bo");
      add_segment(id("obj"), row);
    }
  }

  void give_to(Dictionary& dictionary, bool logs_all_columns) {
    for (const auto& [partition, parent] : parents_) {
      DictionaryTable& table = tables_[parents_.contains(parent) ? parents_.at(parent) : parent];
      table.partitions.push_back(partition);
      if (segments_.contains(partition)) table.segments.push_back(segments_.at(partition));
    }
    for (auto& [object, table] : tables_) {
      if (!owners_.contains(object)) continue;
      if (!users_.contains(owners_.at(object)))
        refuse_dictionary("it lacks the owner of " + table.name.table);
      table.name.schema = users_.at(owners_.at(object));
      table.logs_all_columns = table.logs_all_columns || logs_all_columns;
      if (segments_.contains(object)) table.segments.push_back(segments_.at(object));
      finish_columns(table);
      dictionary.tables[object] = std::move(table);
    }
    for (const auto& user : users_) dictionary.schemas.push_back(user.second);
  }

 private:
  static DictionaryColumn column_in(const nlohmann::json& row) {
    return {name_in(row),
            number_in<uint16_t>(row, "int-col"),
            number_in<uint16_t>(row, "seg-col"),
            number_in<uint16_t>(row, "type"),
            number_in<int>(row, "length", 0),
            number_in<int16_t>(row, "precision", -1),
            number_in<int16_t>(row, "scale", -1),
            number_in<int>(row, "charset-form", 0) == 2,
            number_in<uint16_t>(row, "charset-id", 0),
            number_in<uint64_t>(row, "property", 0)};
  }

  void add_segment(uint32_t object, const nlohmann::json& row) {
    if (const auto segment = number_in<uint32_t>(row, "data-obj", 0); segment != 0)
      segments_[object] = segment;
  }

  void finish_columns(DictionaryTable& table) const {
    std::ranges::sort(table.columns, {}, &DictionaryColumn::number);
    std::set<int> places;
    std::set<std::string> names;
    for (DictionaryColumn& column : table.columns) {
      if ((column.segment != 0 && !places.insert(column.segment).second) || !names.insert(column.name).second)
        refuse_dictionary(fmt::format("two columns of {} have one name or place", table.name.text()));
      const auto [first, last] = constraints_.equal_range({table.object, column.number});
      column.key =
          std::any_of(first, last, [&](const auto& entry) { return primary_keys_.contains(entry.second); });
      column.has_unstored_default = defaults_.contains({table.object, column.number});
    }
  }

  std::map<uint32_t, std::string> users_;
  std::map<uint32_t, DictionaryTable> tables_;
  /// Each by object id.
  std::map<uint32_t, uint32_t> owners_;
  std::map<uint32_t, uint32_t> parents_;
  std::map<uint32_t, uint32_t> segments_;
  std::set<uint32_t> primary_keys_;
  /// Each by table and column.
  std::multimap<std::pair<uint32_t, int>, uint32_t> constraints_;
  std::set<std::pair<uint32_t, int>> defaults_;
};

void check_database_of(const nlohmann::json& top) {
  const std::string checksums = upper(top.value("db-block-checksum", ""));
  if (checksums == "OFF" || checksums == "FALSE") {
    refuse_dictionary("its database keeps no block checksums, so a damaged log could not be told",
                      "set DB_BLOCK_CHECKSUM to TYPICAL, and export it again");
  }
  if (number_in<int>(top, "threads", 1) > 1)
    refuse_dictionary("its database has several redo threads",
                      "Adit reads the logs of a single instance only");
}

/// `byte` counts from 1. SQL*Plus writes its errors into the file that it spools.
[[noreturn]] void refuse_syntax(std::string_view text, size_t byte) {
  if (trim(text).empty()) refuse_dictionary("it is empty");
  for (const std::string_view lead : {"\nORA-", "\nSP2-"}) {
    const size_t at = text.starts_with(lead.substr(1)) ? 0 : text.find(lead);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = trim(text.substr(at));
    const std::string_view line = cut_to(rest.substr(0, rest.find_first_of("\r\n")), 200);
    if (is_clean_text(line)) refuse_dictionary(fmt::format("its export failed with {}", line));
  }
  if (!is_clean_text(text)) {
    refuse_dictionary("it is not UTF-8", "convert it, or export it again with NLS_LANG=.AL32UTF8");
  }
  if (byte > text.size()) refuse_dictionary("it is cut short", "copy or export it again");
  const std::string_view sound = text.substr(0, byte > 0 ? byte - 1 : 0);
  refuse_dictionary(
      fmt::format("it is not JSON from line {}, byte {} on", std::ranges::count(sound, '\n') + 1, byte));
}

}  // namespace

Dictionary Dictionary::parse(std::string_view text) {
  using Event = nlohmann::json::parse_event_t;
  Dictionary dictionary;
  DictionaryRows rows;
  std::string list;
  const auto visit = [&](int depth, Event event, nlohmann::json& value) {
    if (depth > 8) refuse_dictionary("it is nested too deeply");
    if (event == Event::key && depth == 1) list = value.get<std::string>();
    if (event != Event::object_end || depth != 2) return true;
    rows.take(list, value);
    return false;
  };
  try {
    const auto top = nlohmann::json::parse(text, visit);
    // A list that is left out cannot be taken for empty: without it, rows would go unseen or be misread.
    for (const char* needed : {"sys-user", "sys-obj", "sys-col", "sys-tab", "sys-cdef", "sys-ccol",
                               "sys-ecol", "sys-tabpart", "sys-tabcompart", "sys-tabsubpart"}) {
      if (!top.contains(needed) || !top.at(needed).is_array())
        refuse_dictionary(fmt::format("it lacks the list \"{}\"", needed));
    }
    require_version(number_in<int64_t>(top, "adit-version", 1), 1, "it");
    check_database_of(top);
    dictionary.scn = number_in<int64_t>(top, "scn");
    if (dictionary.scn < 0) refuse_dictionary("its SCN is negative");
    dictionary.incarnation = number_in<uint32_t>(top, "resetlogs");
    dictionary.activation = number_in<uint32_t>(top, "activation", 0);
    dictionary.container = number_in<uint16_t>(top, "con-id");
    dictionary.container_uid = number_in<uint32_t>(top, "db-id", 0);
    dictionary.database_zone = zone_minutes(top.value("db-timezone", ""));
    dictionary.server_zone = zone_minutes(top.value("server-timezone", ""));
    rows.give_to(dictionary, number_in<int>(top, "supp-log-db-all", 0) != 0);
  } catch (const nlohmann::json::parse_error& error) {
    refuse_syntax(text, error.byte);
  } catch (const nlohmann::json::exception& error) {
    refuse_dictionary(fmt::format("it is not laid out as a dictionary ({})", error.what()));
  }
  return dictionary;
}

Dictionary Dictionary::load(const Path& path) {
  if (path.empty()) {
    throw Error(Fault::NotConfigured, "MINE_DICTIONARY is not set, and Oracle's logs name no table or column",
                "export a dictionary with the script that ORACLE SQL DICTIONARY prints, and SET "
                "MINE_DICTIONARY to it");
  }
  try {
    if (!std::filesystem::is_regular_file(path))
      refuse_dictionary("there is no such file", "check MINE_DICTIONARY");
    if (std::filesystem::file_size(path) > most_bytes)
      refuse_dictionary("it is larger than the limit of 1 GB", "export only the schemas that are captured");
    return parse(read_file(path).value_or(""));
  } catch (const Error& error) {
    throw error.within("the dictionary " + path.string());
  }
}

std::string Dictionary::identity() const {
  return fmt::format("oracle {} {} {}", incarnation, container, container_uid);
}

const DictionaryTable* Dictionary::find(uint64_t object) const {
  const auto found = tables.find(static_cast<uint32_t>(object));
  return found == tables.end() ? nullptr : &found->second;
}

}  // namespace adit::oracle

#include "console/completion.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"

namespace adit {
namespace {

size_t start_of_last_word(const std::string& line) {
  size_t start = 0;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (quote == 0 && (line[at] == ' ' || line[at] == '\t')) start = at + 1;
    if (line[at] == quote || (quote == 0 && (line[at] == '"' || line[at] == '\'')))
      quote = quote == 0 ? line[at] : '\0';
  }
  return start;
}

std::vector<std::string> wishes_after(const std::string& line) {
  std::vector<std::string> wishes;
  try {
    Words words(line);
    if (!words.comment().empty()) return {};
    words.add_unknown_word(wishes);
    parse_command(words);
  } catch (const Error&) {
    // The parser ends at the unknown word, or at a mistake before it.
  }
  return wishes;
}

/// Quotes are typed or left out as a person likes, so they do not count.
std::string comparable(const std::string& word) {
  return lower(replace_all(replace_all(word, "\"", ""), "'", ""));
}

std::string common_start(const std::vector<std::string>& words) {
  size_t size = words.front().size();
  for (const std::string& word : words) {
    while (!same_ignoring_case(word.substr(0, size), words.front().substr(0, size))) --size;
  }
  return std::string(cut_to(words.front(), size));
}

std::vector<std::string> setting_names(const Settings& settings, const std::string& begun) {
  std::vector<std::string> names;
  const std::string process = upper(begun.substr(0, begun.find('.') + 1));
  for (const Setting& setting : all_settings()) {
    const bool own = setting.owner == Setting::Owner::AnyProcess ||
                     (setting.owner == Setting::Owner::EachApply && process != "MINE.");
    if (process.empty() || own) names.push_back(process + std::string(setting.name));
  }
  for (const auto& shown : settings.shown()) names.push_back(shown.first);
  return names;
}

std::vector<std::string> file_names(const std::string& begun) {
  const std::string path = replace_all(begun, "'", "");
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::vector<std::string> names;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder + ".", unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') && !path.substr(folder.size()).starts_with('.')) continue;
    const bool is_folder = entry.is_directory(unreadable);
    std::string word = typed_value(folder + name + (is_folder ? "/" : ""));
    if (is_folder && word.ends_with('\'')) word.pop_back();
    names.push_back(std::move(word));
  }
  return names;
}

/// Also without its schema, once something has been typed.
void add_table(std::vector<std::string>& names, const TableName& name, const std::string& begun,
               const std::string& tail) {
  const std::string whole = typed(name);
  names.push_back(whole + tail);
  if (!begun.empty() && !comparable(whole).starts_with(comparable(begun)))
    names.push_back(whole.substr(typed({name.schema, ""}).size() + 1) + tail);
}

std::vector<std::string> source_names(const Config& config, const std::string& what,
                                      const std::string& begun) {
  std::optional<SourceView> view;
  Listing listing;
  try {
    listing = view.emplace(config).listing;
  } catch (const Error&) {
    for (const CapturedTable& entry : RegistryFile(config.settings).load().tables) {
      if (!entry.active()) continue;
      listing.tables.push_back({entry.table.prepared_as});
      listing.schemas.push_back(entry.table.prepared_as.schema);
    }
  }
  std::vector<std::string> names;
  if (what == wanted::schema) {
    for (const std::string& schema : listing.schemas) names.push_back(typed({schema, ""}));
    return names;
  }
  for (const SourceTable& table : listing.tables) {
    if (table.made_by_adit || (!table.obstacle.empty() && table.cure.empty())) continue;
    const bool chosen = comparable(begun).starts_with(comparable(typed(table.name)) + ".") ||
                        comparable(begun).starts_with(comparable(table.name.table) + ".");
    if (what != wanted::column || !chosen || !view) {
      add_table(names, table.name, begun, what == wanted::column ? "." : "");
      continue;
    }
    for (const Column& column : view->source->describe(table, false).columns)
      add_table(names, table.name, begun, "." + typed({column.name, ""}));
  }
  return names;
}

}  // namespace

Completion complete(const std::string& line, const NameSource& names) {
  Completion completion{start_of_last_word(line)};
  const std::string begun = line.substr(completion.start);
  std::set<std::string> choices;
  for (const std::string& wish : wishes_after(line.substr(0, completion.start))) {
    for (const std::string& choice : wish == upper(wish) ? std::vector{wish} : names(wish, begun)) {
      if (comparable(choice).starts_with(comparable(begun))) choices.insert(choice);
    }
  }
  completion.choices.assign(choices.begin(), choices.end());
  completion.replacement = choices.empty() ? "" : common_start(completion.choices);
  if (choices.size() == 1 && !completion.replacement.ends_with('.') && !completion.replacement.ends_with('/'))
    completion.replacement += ' ';
  if (comparable(completion.replacement).size() <= comparable(begun).size()) completion.replacement = begun;
  return completion;
}

std::vector<std::string> names_in(const Session& session, const std::string& what, const std::string& begun) {
  if (what == wanted::path) return file_names(begun);
  try {
    const Config config = session.config();
    if (what == wanted::setting) return setting_names(config.settings, begun);
    if (what == wanted::apply) return config.settings.applies();
    if (what == wanted::table || what == wanted::schema || what == wanted::column)
      return source_names(config, what, begun);
  } catch (const Error&) {
    // The command will report it.
  }
  return {};
}

}  // namespace adit

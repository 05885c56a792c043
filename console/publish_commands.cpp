#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/message_status.hpp"
#include "console/session.hpp"
#include "console/source_view.hpp"
#include "publish/bookmark.hpp"
#include "publish/feed.hpp"
#include "publish/mappings.hpp"
#include "publish/sink.hpp"
#include "screen/binding.hpp"

namespace adit {
namespace {

constexpr const char* wanted_url = "the queue's URL";

/// `(a, "b, c")` with any spacing. A shell makes parentheses awkward, so they may be left out.
/// `text` is its first word.
std::vector<Name> parse_column_list(Words& words, std::string text) {
  const bool enclosed = text.starts_with('(');
  while (enclosed ? !text.ends_with(')') : text.ends_with(',') || words.peek().starts_with(','))
    text.append(" ").append(words.raw("the end of the list of columns"));
  if (enclosed) text = text.substr(1, text.size() - 2);
  std::vector<Name> names;
  bool quoted = false;
  for (size_t begin = 0, at = 0; at <= text.size(); ++at) {
    if (at < text.size() && text[at] == '"') quoted = !quoted;
    if (at < text.size() && (quoted || text[at] != ',')) continue;
    Words one(std::string_view(text).substr(begin, at - begin));
    one.set_usage("write COLUMNS (a, b)");
    const Name name = one.names(wanted::column, 1).front();
    one.finish();
    if (std::ranges::any_of(names, [&](const Name& other) { return spelled_alike(other, name); }))
      throw one.mistake(spelled(name) + " is in the list twice");
    names.push_back(name);
    begin = at + 1;
  }
  return names;
}

void parse_message_format(Words& words, Publication& publication) {
  publication.format = words.choose({"JSON", "DEBEZIUM", "SQL", "DELIMITED"});
  publication.delimiter.clear();
  if (publication.format != "DELIMITED") return;
  if (words.done())
    throw words.mistake("the delimiter is missing", "in a shell, quote its quotes, as in \"';'\"; ");
  publication.delimiter = replace_all(words.value("the delimiter"), "\\t", "\t");
  check_delimiter(publication.delimiter);
}

Publication parse_publication(Words& words) {
  words.choose({"TABLE"});
  Publication publication{words.table()};
  words.choose({"TO"});
  publication.url_text = words.value(wanted_url);
  publication.url = BrokerUrl::parse(publication.url_text);
  if (publication.url.queue.empty()) {
    throw Error(Fault::BadUrl, publication.url.broker() + " is followed by no subject or topic",
                "add one, as in nats://host:4222/shop.sales");
  }
  while (!words.done()) {
    if (const std::string_view keyword = "COLUMNS("; upper(words.peek()).starts_with(keyword)) {
      publication.columns = parse_column_list(words, words.raw("COLUMNS").substr(keyword.size() - 1));
    } else if (words.choose({"COLUMNS", "FORMAT"}) == "COLUMNS") {
      publication.columns = parse_column_list(words, words.raw("the list of columns"));
    } else {
      parse_message_format(words, publication);
    }
  }
  return publication;
}

/// Throws if the source lacks its table or a column. Returns the names that it knows.
NameIndex check_publication(const Config& config, Publication& publication) {
  std::optional<SourceView> view;
  try {
    view.emplace(config);
  } catch (const Error& error) {
    if (error.fault() != Fault::Unreachable && error.fault() != Fault::NotConfigured) throw;
    log::warn("the table and its columns are not checked: " + error.cause());
    return prepared_names(config, RegistryFile(config.settings).load());
  }
  const TableName name = view->resolve(publication.subject);
  const SourceTable* found = view->find(name);
  if (found == nullptr)
    throw Error(Fault::UnknownTable, name.text() + " is not in the source",
                "check the name and MINE_DATABASE");
  if (!found->obstacle.empty() && found->cure.empty()) throw refusal_of(*found);
  const Rules rules(config, view->names);
  Table table = view->source->describe(*found, false);
  table.prepared_as = name;
  for (const Name& wanted : publication.columns) {
    const Column* column = find_named_column(table, wanted);
    if (column == nullptr) throw unknown_column(table, wanted, "COLUMNS", "check the name");
    const auto excludes = [&](const Name& excluded) { return excluded.matches(column->name); };
    if (std::ranges::any_of(rules.screen_lines(name).excluded, excludes))
      throw Error(Fault::BadRule, column->name + " is excluded",
                  "leave it out of COLUMNS, or run INCLUDE COLUMN");
  }
  if (!rules.prepares(name))
    log::warn(fmt::format("{} is not prepared; its messages begin with PREPARE TABLE {}", name.text(),
                          typed(name)));
  return view->names;
}

void check_broker(const Settings& settings, const Publication& publication) {
  const std::string& text = publication.url_text;
  if (text.find("***@") != std::string::npos || text.find("=***") != std::string::npos) {
    throw Error(Fault::BadUrl, "*** is how LIST PUBLISH and the history hide a secret",
                "type the secret itself; if it really is that, write %2A for each star");
  }
  try {
    probe_broker(publication.url, settings.ddc_file().parent_path());
  } catch (const Error& error) {
    // The environment may be mine's alone.
    if (!error.passing() && error.fault() != Fault::BadSetting) throw;
    log::warn(error.cause() + "; the mapping is saved, and its changes wait in the trail");
  }
}

void publish_table(Session& session, Publication publication) {
  const Config config = session.config();
  if (config.settings.is_far()) throw only_applies(config.settings.ddc_file());
  const NameIndex names = check_publication(config, publication);
  check_broker(config.settings, publication);
  const RegistryFile registry_file(config.settings);
  const std::optional<FileLock> lock =
      registry_file.exists() ? std::optional(registry_file.lock()) : std::nullopt;
  DdcFile ddc = session.ddc();
  ddc.put(publication, names);
  for (const Publication& other : ddc.config().publications) {
    if (same_queue(other.url, publication.url) && !other.url.same_access(publication.url))
      throw two_accesses(publication.url);
  }
  ddc.save();
  if (lock) BookmarkFile(config.settings, output_name(publication.url)).hold_trail();
  log::info(fmt::format("{} is published to {}/{} as {}.", publication.subject.text(),
                        publication.url.broker(), publication.url.queue, publication.format));
}

/// `from` is empty, a URL with or without a queue, or the name of an output.
void unpublish_tables(Session& session, const Subject& subject, const std::string& from) {
  const Config config = session.config();
  const Settings& settings = config.settings;
  RegistryFile registry_file(settings);
  const Registry registry = registry_file.load();
  const NameIndex names = prepared_names(config, registry);
  const Subject captured = as_captured(subject, names, registry);
  const std::optional<BrokerUrl> url =
      from.find("://") == std::string::npos ? std::nullopt : std::optional(BrokerUrl::parse(from));
  const auto is_its_output = [&](const std::string& name) {
    return from.empty() || same_ignoring_case(name, url ? output_name(*url) : from);
  };
  std::set<std::string> touched;
  size_t count = 0;
  {
    const std::optional<FileLock> lock =
        registry_file.exists() ? std::optional(registry_file.lock()) : std::nullopt;
    DdcFile ddc = session.ddc();
    ddc.remove_publications([&](const Publication& publication) {
      if (!names.covers(captured, as_captured(publication.subject, names, registry)) ||
          !is_its_output(output_name(publication.url)) ||
          (url && !url->queue.empty() && url->queue != publication.url.queue))
        return false;
      touched.insert(output_name(publication.url));
      return ++count > 0;
    });
    ddc.save();
  }
  const Outputs left = outputs_of(session.config());
  for (const std::string& name : message_readers(settings)) {
    const bool meant = touched.contains(name) || (!subject.is_table() && is_its_output(name));
    if (!meant || is_subscriber(name) || left.contains(name)) continue;
    const BookmarkFile file(settings, name);
    make_folders(file.lock_path().parent_path());
    const FileLock idle = FileLock::wait_for(file.lock_path());
    file.remove();
    log::info(fmt::format("The trail is no longer kept for {}.", name));
  }
  session.report().put("removed", count);
  log::info(count == 0 ? "There is no such mapping; LIST PUBLISH shows them."
                       : fmt::format("{} {} removed.", count, count == 1 ? "mapping" : "mappings"));
}

Action parse_unpublish(Words& words) {
  const Subject subject = words.choose({"TABLE", "ALL"}) == "TABLE" ? words.table() : Subject{};
  std::string from;
  if (!words.done()) {
    words.choose({"FROM", "TO"});
    from = words.value(wanted_url);
    if (!reads_messages(upper(from))) BrokerUrl::parse(from);
  }
  return {[subject, from](Session& session) { unpublish_tables(session, subject, from); }};
}

void list_publish(Session& session) {
  const Config config = session.config();
  const Registry registry = RegistryFile(config.settings).load();
  const NameIndex names = prepared_names(config, registry);
  const trail::Tail tail = trail::find_tail({config.settings.data_dir(), registry.pipeline});
  Report& report = session.report();
  report.put("mappings", Json::array());
  for (const Publication& publication : config.publications) {
    const TableName name =
        names.find(publication.subject)
            .value_or(TableName{publication.subject.schema.text, publication.subject.table.text});
    const std::string note = mapping_note(publication, names, registry, tail);
    const std::string command = publication.command(typed_value(publication.url.shown));
    Json columns = Json::array();
    for (const Name& column : publication.columns) columns.push_back(column.text);
    report.row("mappings",
               {{"schema", name.schema},
                {"table", name.table},
                {"url", publication.url.shown},
                {"columns", columns},
                {"format", publication.format},
                {"delimiter", publication.delimiter.empty() ? Json() : Json(publication.delimiter)},
                {"reader", output_name(publication.url)},
                {"command", command},
                {"notes", note}},
               note.empty() ? command : fmt::format("{}  # {}", command, note));
  }
  const size_t count = config.publications.size();
  report.print(fmt::format("{} {}.\n", count, count == 1 ? "mapping" : "mappings"));
}

}  // namespace

std::vector<Command> publish_commands() {
  return {
      {"PUBLISH", "TABLE s.t TO url [COLUMNS (a, b)] [FORMAT {JSON | DEBEZIUM | SQL | DELIMITED 'text'}]",
       "Sends a prepared table's changes to a queue as messages. The URL is `nats://host:port/subject` for "
       "NATS "
       "JetStream, or `kafka://host:port/topic`. By default a message is JSON, with every column.\n\n"
       "A table may go to several queues, and several tables to one. Naming the same table and queue again "
       "replaces that mapping. Mine does the publishing, and takes a new mapping while it runs. A new queue "
       "begins "
       "with the oldest change that the trail has.",
       [](Words& words) -> Action {
         const Publication publication = parse_publication(words);
         return {[publication](Session& session) { publish_table(session, publication); }, publication};
       }},
      {"UNPUBLISH", "{TABLE s.t | ALL} [FROM url]",
       "Removes mappings. With `FROM`, only those to that queue or broker go; the URL needs no credentials. "
       "Changes that are not yet published stay so, so run SYNC first if they matter. Nothing is deleted on "
       "the "
       "broker.",
       parse_unpublish},
      {"LIST PUBLISH", "", "Prints each mapping as its command, without secrets, and then their number.",
       [](Words&) -> Action { return {list_publish}; }}};
}

}  // namespace adit

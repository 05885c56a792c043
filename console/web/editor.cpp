#include "console/web/editor.hpp"

#include <fmt/core.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <semaphore>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/web/spawned_console.hpp"

namespace adit::web {
namespace {

constexpr ptrdiff_t most_consoles = 4;
constexpr size_t most_mapping_lines = 2000;
constexpr Milliseconds turn_patience{5000};
constexpr Milliseconds query_patience{30'000};
constexpr Milliseconds save_patience{600'000};

using Turns = std::counting_semaphore<most_consoles>;

/// The name that a request gives, as it is typed in a command, and nothing beside it.
std::string table_in(const std::string& text) {
  Words words(text);
  const Subject subject = words.table();
  words.finish();
  return subject.text();
}

struct MappingRequest {
  std::string table;
  std::vector<std::string> commands;
};

/// Throws unless every command is on the list, so that either all are tried or none.
MappingRequest mapping_in(const Request& request) {
  MappingRequest mapping;
  try {
    // Nothing is built of what is nested deeper than a list of texts.
    const Json body = Json::parse(request.body, [](int depth, Json::parse_event_t, const Json&) {
      if (depth > 2) throw Error(Fault::Syntax, "the request is nested too deep", "send a list of texts");
      return true;
    });
    mapping.table = body.value("table", "");
    body.at("commands").get_to(mapping.commands);
  } catch (const Json::exception&) {
    throw Error(Fault::Syntax, "the request has no list of commands", R"(send {"commands": ["…"]})");
  }
  if (mapping.commands.size() > most_mapping_lines) {
    throw Error(Fault::Syntax, fmt::format("there are more than {} commands", most_mapping_lines),
                "save them in several steps");
  }
  for (const std::string& line : mapping.commands) {
    const Directive directive = parse_mapping_line(line);
    // Either could send mine's environment or files to a host that the asker has chosen.
    const auto* publication = std::get_if<Publication>(&directive);
    if (publication != nullptr && publication->url_text.find_first_of("?$") != std::string::npos) {
      throw Error(Fault::BadUrl, "the page takes no queue's URL with options or ${NAME}",
                  "run that PUBLISH command in the console");
    }
  }
  return mapping;
}

std::string preview_line(const MappingRequest& mapping) {
  std::string line = "PREVIEW " + table_in(mapping.table);
  for (const std::string& command : mapping.commands) line.append(" ").append(enquote(command, '\''));
  return line;
}

}  // namespace

std::vector<Route> editor_routes(const Site& site) {
  const auto run = [&site, turns = std::make_shared<Turns>(most_consoles)](
                       const std::vector<std::string>& lines, Milliseconds patience = query_patience) {
    if (!turns->try_acquire_for(turn_patience))
      throw Error(Fault::Busy, fmt::format("{} commands are running already", most_consoles), "try again");
    const std::unique_ptr<Turns, void (*)(Turns*)> turn(turns.get(), [](Turns* held) { held->release(); });
    return Response{200, "application/json", json_line({{"results", run_in_console(site, lines, patience)}})};
  };
  const auto save = [run](const Request& request) {
    const std::vector<std::string> commands = mapping_in(request).commands;
    // A condition may hold a row's value, which no log does.
    for (const std::string& line : commands)
      log::info(fmt::format("{} asks for {} on the page", request.peer, upper(Words(line).peek())));
    return run(commands, save_patience);
  };
  return {{"GET", "/api/conflicts", [run](const Request&) { return run({"LIST CONFLICT"}); }},
          {"GET", "/api/links", [run](const Request&) { return run({"LIST LINKS"}); }},
          {"GET", "/api/tables", [run](const Request&) { return run({"LIST TABLES"}); }},
          {"GET", "/api/table",
           [run](const Request& request) { return run({"DESCRIBE " + table_in(request.param("name"))}); }},
          {"POST", "/api/preview",
           [run](const Request& request) { return run({preview_line(mapping_in(request))}); }},
          {"POST", "/api/save", save}};
}

}  // namespace adit::web

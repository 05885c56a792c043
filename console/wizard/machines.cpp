#include <fmt/core.h>

#include "base/text.hpp"
#include "channel/carrier.hpp"
#include "console/wizard/steps.hpp"

namespace adit::wizard {
namespace {

constexpr int usual_port = 7901;

/// The draft's settings with one more, which is checked as SET would.
Settings trial_with(const Draft& draft, const std::string& key, const std::string& value) {
  Settings trial = draft.config().settings;
  trial.set(key, value);
  return trial;
}

void ask_listener(Interview& interview, Draft& draft) {
  Address address;
  interview.ask("Address at which mine listens", fmt::format("0.0.0.0:{}", usual_port),
                [&](const std::string& answer) {
                  address = Address::parse(Words::unquote(answer), "the address", usual_port);
                });
  draft.settings["MINE_LISTEN_INTERFACE"] = address.text();
  interview.ask("Name or IP address by which the other machine knows this one",
                address.is_wildcard() ? host_name() : address.host, [&](const std::string& answer) {
                  const Address known{lower(Words::unquote(answer)), address.port};
                  if (!is_host(known.host) || known.is_wildcard())
                    throw refusal("that is no machine's name or address", "leave out the port and https://");
                  draft.far_host = known.host;
                  draft.far_settings["APPLY_FROM"] = "https://" + known.text();
                });
  interview.ask("Silence after which the other machine counts as gone", "30s",
                [&](const std::string& answer) {
                  trial_with(draft, "NETWORK_TIMEOUT", answer);
                  if (answer != "30s")
                    draft.settings["NETWORK_TIMEOUT"] = draft.far_settings["NETWORK_TIMEOUT"] = answer;
                });
}

void ask_credentials(Interview& interview, Draft& draft, bool secure) {
  if (secure) {
    interview.ask("File with a copy of mine's certificate, or none if this system trusts it", "adit.crt",
                  [&](const std::string& answer) {
                    if (is_none(answer)) return;
                    const std::string name = Words::unquote(answer);
                    const Path path =
                        trial_with(draft, "NETWORK_CERTIFICATE", name).folder("NETWORK_CERTIFICATE");
                    if (!std::filesystem::is_regular_file(path))
                      throw refusal("there is no file " + path.string(), "copy it from mine's machine");
                    draft.settings["NETWORK_CERTIFICATE"] = name;
                  });
  }
  const std::string token = interview.session().ask("Mine's NETWORK_TOKEN (not shown)", "", true);
  trial_with(draft, "NETWORK_TOKEN", token);
  if (!token.empty()) draft.settings["NETWORK_TOKEN"] = token;
}

}  // namespace

void ask_far_side(Interview& interview, Draft& draft) {
  interview.say("The other machine fetches the trail over HTTPS, or reads a folder that you copy or mount.");
  if (interview.choose("How the trail gets there", {"https", "folder"}) == "https") {
    ask_listener(interview, draft);
  } else {
    interview.ask("Folder on the other machine", "trail", [&](const std::string& answer) {
      if (answer.find("://") != std::string::npos) throw refusal("that is a URL", "name a folder");
      draft.far_settings["APPLY_FROM"] = Words::unquote(answer);
    });
  }
  interview.ask("Target database, as the other machine knows it", "sqlite:stage.db",
                [&](const std::string& answer) {
                  trial_with(draft, "APPLY_DATABASE", Words::unquote(answer));
                  draft.far_settings["APPLY_DATABASE"] = Words::unquote(answer);
                });
}

void ask_origin(Interview& interview, Draft& draft) {
  interview.ask(
      "Where the trail comes from: https://host:port, or a folder", "", [&](const std::string& answer) {
        const std::string from = Words::unquote(answer);
        draft.settings.clear();
        channel::open_carrier(trial_with(draft, "APPLY_FROM", from));
        draft.settings["APPLY_FROM"] = from;
        if (lower(from).starts_with("http") && from.find("://") != std::string::npos)
          ask_credentials(interview, draft, lower(from).starts_with("https:"));
        const channel::Greeting greeting = channel::open_carrier(draft.config().settings)->greet(false);
        if (greeting.registry.empty())
          throw refusal(greeting.head.awaited + " is not there", "copy or mount mine's DATA_DIR/trail first");
        interview.say(fmt::format("The trail there ends at SCN {}.", greeting.head.progress.commit_scn));
      });
}

}  // namespace adit::wizard

#include "console/web/trail_routes.hpp"

#include <nlohmann/json.hpp>

#include "channel/far_readers.hpp"
#include "channel/http.hpp"
#include "channel/packing.hpp"
#include "channel/sender.hpp"
#include "config/registry.hpp"
#include "console/process.hpp"
#include "mine/source.hpp"
#include "trail/tally.hpp"

namespace adit::web {
namespace {

void add_state_of_mine(const Settings& settings, channel::Head& head) {
  const ProcessState state = ask_process(settings, mine_process).value_or(ProcessState{});
  const trail::Folder folder(settings.data_dir(), "");
  head.state = state.phase == ProcessState::Phase::Paused    ? "paused"
               : state.phase == ProcessState::Phase::Stalled ? "stalled"
                                                             : "running";
  if (state.trouble) head.trouble = state.trouble->cause();
  if (!state.trouble && trail_is_full(settings, folder))
    head.trouble = "its trail has reached TRAIL_MAX_SIZE";
  head.as_of = trail::read_counts(folder, mine_process, [](Scn) { return 0; }).as_of;
}

Response answer_greeting(const Settings& settings, const Request& request) {
  const trail::Folder folder(settings.data_dir(), "");
  Json answer = {{"version", channel::channel_version}};
  if (!request.param("present").empty()) {
    const SourcePosition present = open_source(settings.source())->present(RegistryFile(settings).load());
    answer["present"] = {{"epoch", present.epoch}, {"log", present.log}};
  }
  channel::Head head{trail::known_progress(folder.mine_status())};
  add_state_of_mine(settings, head);
  answer["head"] = head;
  const Path path = SharedRegistry::path_in(folder.root());
  const std::optional<std::string> registry = read_file(path);
  if (!registry) throw Error(Fault::File, path.string() + " is missing", "start mine again");
  answer["registry"] = *registry;
  return {200, "application/json", json_line(answer)};
}

void stream_parcels(const Site& site, const channel::Holding& from, const Send& send) {
  channel::Packer packer;
  std::string packed;
  const auto take = [&](std::string_view parcel) {
    packed.clear();
    if (!parcel.empty()) packer.add(parcel, packed);
    // Under a backlog that packs very well, a heartbeat must still get through.
    if (!parcel.starts_with(static_cast<char>(channel::Parcel::Piece))) packer.flush(packed);
    return (packed.empty() && !parcel.empty()) || send(packed);
  };
  try {
    channel::Sender(trail::Folder(site.settings().data_dir(), "").root(), channel::Sender::Of::Original, from)
        .run(take, [&](channel::Head& head) { add_state_of_mine(site.settings(), head); });
  } catch (const std::exception& failure) {
    take(channel::http::failure_parcel + json_line({{"error", error_json(Error::from(failure))}}));
  }
}

}  // namespace

std::vector<Route> trail_routes(const Site& site) {
  const auto parcels = [&site](const Request& request) -> Response {
    const auto from = channel::from_text<channel::Holding>(request.body);
    return {.content_type = "application/zstd",
            .stream = [&site, from](const Send& send) { stream_parcels(site, from, send); }};
  };
  const auto receipt = [&site,
                        pipeline = RegistryFile(site.settings()).load().pipeline](const Request& request) {
    channel::store_receipt({site.settings().data_dir(), pipeline},
                           channel::from_text<channel::Receipt>(request.body), true);
    return Response{200, "application/json", "{}"};
  };
  return {{"GET", channel::http::greeting_path,
           [&site](const Request& request) { return answer_greeting(site.settings(), request); }},
          {"POST", channel::http::parcels_path, parcels},
          {"POST", channel::http::receipt_path, receipt}};
}

}  // namespace adit::web

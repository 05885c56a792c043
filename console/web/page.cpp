#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/web/editor.hpp"
#include "console/web/feed.hpp"
#include "console/web/figures.hpp"
#include "console/web/paced.hpp"
#include "console/web/retained_watch.hpp"
#include "console/web/sign_in.hpp"
#include "schemas/embedded.hpp"

namespace adit::web {
namespace {

/// Two trail files of the usual size, and then some.
constexpr uint64_t glance_budget = uint64_t{160} << 20;

Response json_response(std::string body) {
  return {200, "application/json", std::move(body)};
}

/// What the routes that only look share.
class Dashboard {
 public:
  explicit Dashboard(const Site& site) : monitor_(site), retained_(site) {}

  Response health(const Request& /*request*/) {
    bool healthy = false;
    try {
      healthy = monitor_.latest()->healthy();
    } catch (const std::exception&) {
      // The cause is not for those without the token; /status gives it.
    }
    return {healthy ? 200 : 503, "text/plain; charset=utf-8", healthy ? "ok\n" : "unhealthy\n"};
  }

  Response status(const Request& /*request*/) {
    const Json retained = retained_.document();
    return json_response(status_.get([&] {
      const std::shared_ptr<const Sample> sample = monitor_.sample();
      Json status = status_json(*sample, retained);
      status["tables"] = tables_json(tables_of(*sample));
      return json_line(status);
    }));
  }

  Response metrics(const Request& /*request*/) {
    const Json retained = retained_.document();
    return {200, "text/plain; version=0.0.4; charset=utf-8", metrics_.get([&] {
              const std::shared_ptr<const Sample> sample = monitor_.sample();
              return metrics_text(*sample, retained, tables_of(*sample));
            })};
  }

  /// The last sample, and the history after a time.
  Response overview(const Request& request) {
    const Json retained = retained_.document();
    Json status = status_json(*monitor_.latest(), retained);
    status["history"] = monitor_.history(to_integer(request.param("after")).value_or(0));
    return json_response(json_line(status));
  }

  /// Numbers mean something only within one run, which the caller repeats.
  Response feed(const Request& request) {
    const std::shared_ptr<const Sample> sample = monitor_.latest();
    std::optional<TableName> table;
    if (request.params.contains("table")) table = {request.param("schema"), request.param("table")};
    const int64_t after = request.param("run") == run_ ? to_integer(request.param("after")).value_or(0) : 0;
    const std::lock_guard lock(glance_mutex_);
    const trail::Glance& glance = advanced_glance(*sample);
    return json_response(json_line({{"run", run_},
                                    {"count", glance.count()},
                                    {"changes", feed_json(glance, *monitor_.registry(), after, table)}}));
  }

 private:
  const trail::Glance& advanced_glance(const Sample& sample) {
    if (!glance_) glance_.emplace(sample.folder());
    glance_->advance(glance_budget);
    return *glance_;
  }

  std::vector<TableFigures> tables_of(const Sample& sample) {
    const std::lock_guard lock(glance_mutex_);
    return table_figures(sample, advanced_glance(sample).tail());
  }

  Monitor monitor_;
  RetainedWatch retained_;
  Paced status_;
  Paced metrics_;
  std::mutex glance_mutex_;
  std::optional<trail::Glance> glance_;
  const std::string run_ = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
};

std::vector<Route> file_routes() {
  const std::map<std::string, std::string> types = {{".html", "text/html; charset=utf-8"},
                                                    {".css", "text/css; charset=utf-8"},
                                                    {".js", "text/javascript; charset=utf-8"},
                                                    {".svg", "image/svg+xml"}};
  std::vector<Route> routes;
  for (const auto& file : embedded_files()) {
    const Path path = file.first;
    if (path.parent_path() != "web" || path.filename() == "sign_in.html") continue;
    routes.push_back({"GET", path.filename() == "index.html" ? "/" : "/" + path.filename().string(),
                      [type = types.at(path.extension()), content = file.second](const Request&) {
                        return Response{200, type, std::string(content)};
                      }});
  }
  return routes;
}

}  // namespace

std::vector<Route> page_routes(const Site& site) {
  const Gate gate(site);
  std::vector<Route> routes = gate.routes();
  const auto dashboard = std::make_shared<Dashboard>(site);
  const auto add = [&](Audience audience, const char* path, Response (Dashboard::*answer)(const Request&)) {
    routes.push_back(gate.guard(audience, {"GET", path, std::bind_front(answer, dashboard)}));
  };
  add(Audience::Anyone, "/healthz", &Dashboard::health);
  add(Audience::Cookie, "/status", &Dashboard::status);
  add(Audience::Cookie, "/metrics", &Dashboard::metrics);
  add(Audience::Key, "/api/overview", &Dashboard::overview);
  add(Audience::Key, "/api/feed", &Dashboard::feed);
  for (Route& route : editor_routes(site)) routes.push_back(gate.guard(Audience::Key, std::move(route)));
  for (Route& route : file_routes()) routes.push_back(gate.guard(Audience::Cookie, std::move(route)));
  return routes;
}

}  // namespace adit::web

#include "tests/end_to_end/items.hpp"
#include "tests/support/browser.hpp"
#include "tests/support/http.hpp"
#include "tests/support/nats_client.hpp"
#include "tests/support/nats_server.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {
namespace {

// A running pipeline that captures `item` and serves its page.
struct ServedPipeline : Pipeline {
  explicit ServedPipeline(const Route& route) : Pipeline(route) {
    source().execute(create_item);
    adit(
        "SET CSV_FILE_AGE 10ms\nSET NETWORK_TOKEN hush-hush\nPREPARE TABLE item\n"
        "SET MINE_LISTEN_INTERFACE 127.0.0.1:" +
        std::to_string(port));
    run_or_throw(command({"--daemon", "START", "ALL"}));
  }

  std::string link() const { return split_lines(adit("WEB LINK")).at(0); }
  HttpAnswer get(const std::string& path) const { return http(port, "GET", path, bearer); }
  HttpAnswer save(const std::string& commands, const HttpHeaders& headers) const {
    return http(port, "POST", "/api/save", headers, R"({"commands": [)" + commands + "]}");
  }

  const int port = free_port();
  const HttpHeaders bearer = {{"Authorization", "Bearer hush-hush"}};
};

TEST_CASE("/metrics, /status and /healthz tell how a pipeline is, and hold nothing back") {
  ServedPipeline pipeline(each_source());
  const bool from_postgres = pipeline.source().engine() == Engine::postgres;
  pipeline.source().execute(insert_update_delete);
  pipeline.adit("SYNC");
  const std::string metrics = pipeline.get("/metrics").body;
  CHECK(metrics == Containing{"# TYPE adit_changes_total counter\nadit_changes_total{process=\"MINE\"} 3\n"});
  CHECK(metrics == Containing{"{process=\"APPLY\",schema=\"" + pipeline.schema() + "\",table=\"item\"} 3\n"});
  CHECK(metrics == Containing{"adit_process_state{process=\"APPLY\",state=\"running\"} 1\n"});
  CHECK(metrics == Containing{"adit_lag_seconds{process=\"CSV\"} 0\n"});
  CHECK(eventually([&] {
    return pipeline.get("/metrics").body ==
           Containing{from_postgres ? "\nadit_source_retained_bytes " : "\nadit_source_retained_rows "};
  }));
  CHECK(pipeline.adit("LIST RETAINED") == Containing{from_postgres ? "of log" : "in its journal"});
  CHECK(pipeline.get("/status").body == Containing{R"("applied":{"APPLY":3})"});
  CHECK(pipeline.get("/api/feed").body == Containing{R"("name":"stock","new":"4","old":"5")"});
  CHECK(http(pipeline.port, "GET", "/healthz").body == "ok\n");
  CHECK(std::distance(std::filesystem::directory_iterator(pipeline.data_dir() / "trail" / "t_status"), {}) ==
        2);
  CHECK(pipeline.try_adit("START MINE") == Refusal{1, {"already running"}});

  if (from_postgres) {
    pipeline.source().execute("ALTER TABLE item ADD pin text DEFAULT 'quiet'");
    pipeline.adit("SYNC");
    CHECK(pipeline.get("/api/feed").body == Containing{"quiet"});
    pipeline.adit("EXCLUDE COLUMN item.pin");
    CHECK(pipeline.get("/api/feed").body != Containing{"quiet"});
  }

  pipeline.adit("PAUSE MINE\nSHUTDOWN APPLY");
  const std::string status = pipeline.get("/status").body;
  CHECK(status == Containing{R"("state":"paused")"});
  CHECK(status == Containing{"it was started, and is not running now"});
  CHECK(eventually([&] { return http(pipeline.port, "GET", "/healthz").status == 503; }));
}

TEST_CASE("all but /healthz needs the token or a pass, and the editor runs only its own commands") {
  ServedPipeline pipeline(sqlite_to_sqlite);
  const int port = pipeline.port;
  for (const char* path : {"/", "/main.js", "/status", "/metrics", "/api/overview", "/api/feed",
                           "/api/tables", "/api/table?name=item", "/api/conflicts"}) {
    CAPTURE(path);
    CHECK(http(port, "GET", path).status == 401);
    CHECK(http(port, "GET", path, {{"Authorization", "Bearer hush"}}).status == 401);
    CHECK(pipeline.get(path).status == 200);
  }
  const std::string link = pipeline.link();
  CHECK(link != Containing{"hush"});
  const std::string path = link.substr(link.find("/sign-in"));
  CHECK(http(port, "GET", path + "0").body == Containing{"has expired"});
  const HttpHeaders form = {{"Content-Type", "application/x-www-form-urlencoded"}};
  CHECK(http(port, "POST", "/sign-in", form, "token=hush").status == 401);
  CHECK(http(port, "POST", "/sign-in", form, "token=hush-hush").status == 303);
  const HttpHeaders passes = http(port, "GET", path).headers;
  const HttpHeaders cookie = {
      {"Cookie", "a=b; " + passes.at("Set-Cookie").substr(0, passes.at("Set-Cookie").find(';'))}};
  HttpHeaders key = {{"X-Adit-Key", passes.at("Location").substr(passes.at("Location").find('=') + 1)}};
  CHECK(http(port, "GET", "/", cookie).status == 200);
  CHECK(http(port, "GET", "/api/feed", cookie).status == 401);

  const Lines before = state_of(pipeline);
  const std::string exclusion = R"("EXCLUDE COLUMN item.name")";
  CHECK(pipeline.save(exclusion, cookie).status == 401);
  for (const char* other : {R"("SET CSV_DIR elsewhere")", R"("UNPREPARE ALL")",
                            R"("PUBLISH TABLE item TO nats://u:${HOME}@127.0.0.1:1/a")",
                            R"("INCLUDE TABLE item\nSHUTDOWN ALL")", "7", "[[[]]]"}) {
    CAPTURE(other);
    CHECK(pipeline.save(exclusion + ", " + other, key).status == 400);
  }
  CHECK(pipeline.get("/api/table?name=item%0ASHUTDOWN%20ALL").status == 400);
  CHECK(pipeline.get("/api/table?name=itme").body == Containing{R"("cause":"there is no table itme)"});
  CHECK(pipeline.adit("PREVIEW item 'CDCAUDIT TABLE item CHANGED what'") == Containing{"ADD COLUMN what"});
  key["Origin"] = "http://elsewhere.invalid";
  CHECK(pipeline.save(exclusion, key).status == 403);
  CHECK(state_of(pipeline) == before);

  key.erase("Origin");
  insert_item(pipeline, 1);
  pipeline.adit("SYNC");
  CHECK(pipeline.get("/api/feed").body == Containing{"lamp"});
  CHECK(pipeline.save(exclusion, key).body == Containing{R"("ok":true)"});
  CHECK(pipeline.adit("DESCRIBE item") == Containing{"name TEXT, excluded"});
  CHECK(pipeline.get("/api/feed").body != Containing{"lamp"});
  CHECK(pipeline.try_adit("PREVIEW item 'PUBLISH TABLE item TO nats://127.0.0.1:1/a COLUMNS (name)'") ==
        Refusal{1, {"name is excluded"}});

  pipeline.adit("SET NETWORK_TOKEN another");
  CHECK(http(port, "GET", "/", cookie).status == 401);
  CHECK(http(port, "GET", "/api/feed", key).status == 401);
  CHECK(read_file(pipeline.data_dir() / "log" / "mine.log") != Containing{"hush"});
}

void map_in_the_editor(ServedPipeline& pipeline, const NatsServer& broker, Browser& browser) {
  pipeline.source().execute(
      R"(CREATE TABLE "<i>it's</i>" (id integer PRIMARY KEY, "<b>""x" text, secret text);
         INSERT INTO "<i>it's</i>" VALUES (1, 'low', 'a'), (2, 'high', 'b'))");
  const std::string table = R"(public."<i>it's</i>")";
  browser.click("#to-mappings");
  browser.click("#source-tables a:not(.prepared)");
  browser.click("[name=column][value=secret]");
  browser.click("[name=load]");
  browser.type("[name=table]", "Odd one");
  browser.type("[name=NEWCOL_PREFIX]", "old_");
  browser.await_text("#verdict", "would collide");
  browser.type("[name=OLDCOL_PREFIX]", "was_");
  browser.type("[name='filter ALL']", "id > 1");
  CHECK(browser.text("#commands") ==
        "EXCLUDE COLUMN " + table + ".secret\nFILTER TABLE " + table + " ALL id > 1\nCDCAUDIT TABLE " +
            table + " OLDCOL_PREFIX was_\nCDCAUDIT TABLE " + table + " NEWCOL_PREFIX old_\nPREPARE TABLE " +
            table + " RENAME TO public.\"Odd one\" LOAD\n|");
  browser.click("#form .group:last-child > .row button");
  browser.type("[name=url]", broker.url() + "/odd");
  browser.click("[name=format] [value=DELIMITED]");
  browser.type("[name=delimiter]", "'");
  browser.click("[name='queue column']:not([value=id])");
  browser.click("[name='queue column'][value=id]");
  browser.await_text("#commands", R"(COLUMNS ("<b>""x", id) FORMAT DELIMITED '''')");
  browser.await_text("#ddl:not(.stale)", "was_id");
  const std::string previewed = browser.text("#ddl");
  browser.click("#save:enabled");
  browser.await_text("#verdict", "Saved.");
  browser.await_text("#commands", "Nothing to save");
  CHECK(pipeline.adit("DDL CREATE PRINT " + table) + "|" == previewed);
  pipeline.adit("SYNC");
  CHECK(pipeline.stage_rows("<i>it's</i>", "operation, old_id") == Lines{"L|2"});
  CHECK(NatsClient(broker.url()).messages("odd").at(0).body == "high'2");
  CHECK(browser.text("#form h2, #form .columns .name") == "public.<i>it's</i>|id|<b>\"x|secret|");
  browser.click("#to-overview");
  browser.await_text("#tables .name", "<i>it's</i>");
  browser.await_text("#picture h3", "NATS." + broker.address());
}

TEST_CASE("in Chromium the page shows a running pipeline, and maps a table") {
  const NatsServer broker;
  ServedPipeline pipeline(postgres_to_sqlite);
  Browser browser;
  browser.open(pipeline.link());
  browser.await_text("#health", "Healthy");
  browser.await_text("#picture h3", "PostgreSQL|MINE|Trail|APPLY|CSV|");
  CHECK(browser.evaluate("return location.href") != Containing{"key"});

  pipeline.source().execute("INSERT INTO item VALUES (1, NULL, 5); UPDATE item SET name = '<b>null</b>'");
  browser.await_text("#feed", "update");
  CHECK(browser.text("#feed li:first-child td") == "1|1|null|<b>null</b>|5|5|");
  CHECK(browser.text("#feed li:first-child :is(.old .mark, .new)") == "null|<b>null</b>|");
  browser.await_text("#tables td", "|2|0|");
  browser.await_text("#retained", "not confirmed");
  browser.await_text("#rate .legend", "APPLY");
  CHECK(eventually([&] {
    return browser.evaluate("return document.querySelector('#lag .line').getBBox().width") != "0";
  }));

  map_in_the_editor(pipeline, broker, browser);
  CHECK(browser.text("main b:not(.legend *, .gauge *), main i:not(.mark)").empty());

  pipeline.target().execute(
      "CREATE TRIGGER picky BEFORE INSERT ON public_item BEGIN SELECT RAISE(ABORT, 'no more'); END");
  insert_item(pipeline, 2);
  browser.await_text("#conflicts", "RESOLVE CONFLICT 1 AS DISCARD");
  browser.await_text("#picture .card.fault", "APPLYStopped");
  CHECK(browser.errors() == Lines{});

  // On another port of the same host, the browser sends the cookie along.
  const std::string page = browser.evaluate("return location.origin");
  const std::string before = read_file(pipeline.ddc_file());
  const OtherSite other;
  browser.open(other.url());
  CHECK(browser.evaluate("const page = '" + page + R"(';
    const body = JSON.stringify({commands: ['UNPREPARE TABLE item']});
    return Promise.allSettled([fetch(page + '/api/save', {method: 'POST', mode: 'no-cors', credentials: 'include', body}),
                               fetch(page + '/status', {credentials: 'include'})])
      .then((outcomes) => outcomes.map(({status}) => status).join()))") == "rejected,rejected");
  CHECK(read_file(pipeline.ddc_file()) == before);

  browser.open(page);
  browser.await_text("#health", "fault");
  browser.click("#sign-out");
  browser.await_text("h1", "Sign in");
  browser.type("#token", "hush-hush\n");
  browser.await_text("#name", "adit");
  pipeline.adit("SHUTDOWN MINE");
  browser.await_text("#offline", "does not answer");
}

}  // namespace
}  // namespace adit::test

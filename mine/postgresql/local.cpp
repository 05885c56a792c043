#include "mine/postgresql/local.hpp"

#include "mine/postgresql/catalog.hpp"

namespace adit::postgresql {

int64_t execute_local(const DatabaseUrl& url, const Registry& registry, const std::string& sql) {
  Catalog session(url);
  // The statements get the role's own search path and time zone, as from any other client.
  session.query("RESET ALL; SET client_encoding = 'UTF8'; SET client_min_messages = 'error'");
  session.query("BEGIN");
  session.query("SELECT pg_logical_emit_message(true, $1, $2::text), set_config('adit.statement', $3, true)",
                {object_name(registry.pipeline), local_mark(registry), sql});
  // EXECUTE refuses a COMMIT, after which the rest would be captured.
  session.query(
      "DO $$ DECLARE changed bigint; BEGIN EXECUTE current_setting('adit.statement'); "
      "GET DIAGNOSTICS changed = ROW_COUNT; PERFORM set_config('adit.changed', changed::text, true); END $$");
  const int64_t changed = number(session.value("SELECT current_setting('adit.changed')"));
  session.query("COMMIT");
  return changed;
}

}  // namespace adit::postgresql

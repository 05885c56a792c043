# shellcheck shell=bash
# The trigger baseline, which is what users build without Adit: a native subscription to a copy of each table,
# and on the copy a row trigger that fills a keyed table of old and new values.

# The sender's position runs ahead of what is applied, so the end of the backlog is marked by a row.
create_marker='CREATE SCHEMA bench; CREATE TABLE bench.marker ()'

trigger_baseline_prepare() {
  sql "$2" "$create_marker; CREATE PUBLICATION baseline FOR TABLE bench.marker, TABLES IN SCHEMA public"
  "$1_create" "$3"
  sql "$3" "$create_marker"
  sql "$3" <<'SQL'
CREATE SCHEMA stage;
CREATE SEQUENCE bench.change_seq CACHE 1000;
SELECT format('CREATE TABLE stage.%I (
                 operation char(1), commit_scn bigint, change_seq bigint, date_commit timestamptz, %s,
                 PRIMARY KEY (commit_scn, change_seq))', relname, columns),
       format($$CREATE FUNCTION stage.%1$I() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN
                  INSERT INTO stage.%1$I VALUES (left(TG_OP, 1), txid_current(), nextval('bench.change_seq'), now(), %2$s);
                  RETURN NULL;
                END $body$ $$, relname, images),
       format('CREATE TRIGGER stage AFTER INSERT OR UPDATE OR DELETE ON %1$I
               FOR EACH ROW EXECUTE FUNCTION stage.%1$I()', relname),
       format('ALTER TABLE %I ENABLE ALWAYS TRIGGER stage', relname)
FROM (SELECT relname,
             string_agg(format('old_%1$s %2$s, new_%1$s %2$s', attname, format_type(atttypid, atttypmod)),
                        ', ' ORDER BY attnum) AS columns,
             string_agg(format('OLD.%1$I, NEW.%1$I', attname), ', ' ORDER BY attnum) AS images
      FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
      WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND attnum > 0
      GROUP BY relname) tables
\gexec
SQL
  sql "$3" <<SQL
SET client_min_messages = warning;
CREATE SUBSCRIPTION $1_baseline CONNECTION '$2' PUBLICATION baseline WITH (enabled = false, copy_data = false);
SQL
}

# The loop commits as it waits: a snapshot held open would stop pruning, and slow the peer down.
trigger_baseline_drain() {
  sql "$2" 'INSERT INTO bench.marker DEFAULT VALUES'
  sql "$3" <<SQL
ALTER SUBSCRIPTION $1_baseline ENABLE;
SET statement_timeout = '30min';
DO \$\$ BEGIN
  WHILE NOT EXISTS (TABLE bench.marker) LOOP
    COMMIT;
    PERFORM pg_sleep(0.02);
  END LOOP;
END \$\$;
ALTER SUBSCRIPTION $1_baseline DISABLE;
SQL
}

trigger_baseline_count() {
  count_rows "$3" "SELECT format('stage.%I', tablename) FROM pg_tables WHERE schemaname = 'stage'"
}

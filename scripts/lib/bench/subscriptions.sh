# shellcheck shell=bash
# PostgreSQL's own replication, plain or with the trigger that users write to keep a history.

# The sender's position runs ahead of what is applied, so the end of a backlog is marked by a row.
create_marker='CREATE SCHEMA bench; CREATE TABLE bench.marker (id int)'

publish() {
  sql "$1" "$create_marker; CREATE PUBLICATION bench FOR TABLE bench.marker, TABLES IN SCHEMA public"
}

# subscribe WORKLOAD SOURCE_URL TARGET_URL: disabled, and named after the target's database.
subscribe() {
  "$1_create" "$3"
  sql "$3" <<SQL
$create_marker;
SET client_min_messages = warning;
CREATE SUBSCRIPTION ${3##*/} CONNECTION '$2' PUBLICATION bench WITH (enabled = false, copy_data = false);
SQL
}

# The loop commits as it waits: a snapshot held open would stop pruning, and slow the peer down.
drain_subscription() {
  sql "$1" <<SQL
ALTER SUBSCRIPTION ${1##*/} ENABLE;
SET statement_timeout = '30min';
DO \$\$ BEGIN
  WHILE NOT EXISTS (TABLE bench.marker) LOOP
    COMMIT;
    PERFORM pg_sleep(0.02);
  END LOOP;
END \$\$;
ALTER SUBSCRIPTION ${1##*/} DISABLE;
SQL
}

# Gives each table a stage table in the schema `stage`, with Adit's columns and key, and a trigger that fills it.
add_stage_triggers() {
  sql "$1" <<'SQL'
CREATE SCHEMA stage;
CREATE SEQUENCE bench.change_seq CACHE 1000;
SELECT format('CREATE TABLE stage.%I (
                 operation char(1), scn bigint, commit_scn bigint, change_seq bigint, transaction_id text,
                 date_change timestamptz, date_commit timestamptz, %s, PRIMARY KEY (commit_scn, change_seq))',
              relname, columns),
       format($$CREATE FUNCTION stage.%1$I() RETURNS trigger LANGUAGE plpgsql AS $body$
                DECLARE id bigint := txid_current();
                BEGIN
                  INSERT INTO stage.%1$I VALUES (left(TG_OP, 1), id, id, nextval('bench.change_seq'), id, now(), now(), %2$s);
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
}

# A sum over every row of the workload's tables, which is equal only where the rows are.
fingerprint() {
  sql "$1" <<'SQL'
SELECT format('SELECT count(*), sum(hashtext(t::text)) FROM %I t', tablename)
FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^adit_' ORDER BY tablename
\gexec
SQL
}

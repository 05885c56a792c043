-- Gives Adit's statement trigger to new tables and partitions that need it. It traps its own errors: what it
-- misses, mine finds by polling.
BEGIN
  IF current_setting('adit.busy', true) = 'on' THEN RETURN; END IF;
  DECLARE
    audited CONSTANT jsonb := {audited};
    member regclass;
  BEGIN
    PERFORM set_config('adit.busy', 'on', true);
    FOR member IN
      WITH RECURSIVE tree(root, oid, kind) AS (
        SELECT c.oid, c.oid, c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.oid IN (SELECT coalesce(pg_partition_root(d.objid)::oid, d.objid)
                        FROM pg_event_trigger_ddl_commands() d WHERE d.classid = 'pg_class'::regclass)
          AND (EXISTS (SELECT FROM pg_trigger g WHERE g.tgrelid = c.oid AND g.tgname = '{name}')
               OR coalesce(audited->(n.nspname::text)->(c.relname::text), audited->(n.nspname::text)->'', 'false')::boolean)
        UNION ALL
        SELECT t.root, c.oid, c.relkind
        FROM tree t JOIN pg_inherits i ON i.inhparent = t.oid JOIN pg_class c ON c.oid = i.inhrelid
        WHERE t.kind = 'p')
      SELECT t.oid FROM tree t
      WHERE t.kind IN ('r', 'p')
        AND NOT EXISTS (SELECT FROM pg_trigger g WHERE g.tgrelid = t.oid AND g.tgname = '{name}')
        AND t.root IN (SELECT leaf.root FROM tree leaf JOIN pg_publication_rel r ON r.prrelid = leaf.oid
                       JOIN pg_publication p ON p.oid = r.prpubid WHERE p.pubname = '{publication}')
    LOOP
      EXECUTE replace({create}, '{table}', member::text);
    END LOOP;
    PERFORM set_config('adit.busy', 'off', true);
  END;
EXCEPTION WHEN OTHERS THEN
  RAISE LOG 'Adit could not add its audit trigger, and will try again later: %', SQLERRM;
END

-- Adit's event trigger. It publishes new tables and partitions that are in scope, identity first, and
-- leaves each changed table's shape in the log, in order with its rows. It traps its own errors: what
-- it misses, mine finds by polling.
BEGIN
  IF current_setting('adit.busy', true) = 'on' THEN RETURN; END IF;
  DECLARE
    scope CONSTANT jsonb := {scope};
    notes jsonb[] := '{}';
    note jsonb;
    root record;
    leaf record;
    shape jsonb;
    dropped jsonb;
    added bigint[];
    callers text;
    publication oid := (SELECT p.oid FROM pg_publication p WHERE p.pubname = '{name}');
  BEGIN
    IF publication IS NULL THEN RETURN; END IF;

    IF tg_event = 'sql_drop' THEN
      SELECT jsonb_agg(d.objid::bigint) INTO dropped FROM pg_event_trigger_dropped_objects() d
      WHERE d.object_type = 'table' AND NOT d.is_temporary;
      IF dropped IS NOT NULL THEN notes := ARRAY[jsonb_build_object('dropped', dropped)]; END IF;

    ELSIF tg_event = 'table_rewrite' THEN
      GET DIAGNOSTICS callers = PG_CONTEXT;
      -- Reason 2 is a default that differs from row to row, and 4 a change of a column's type.
      IF pg_event_trigger_table_rewrite_reason() & 2 <> 0
         OR (pg_event_trigger_table_rewrite_reason() & 4 <> 0
             AND concat(current_query(), ' ', callers) ~* '(?n)\musing\M|^SQL function') THEN
        notes := ARRAY[jsonb_build_object('rewritten', pg_event_trigger_table_rewrite_oid()::bigint)];
      END IF;
      -- The statement may have added a column too, and the rewrite forgets which default older rows got.
      FOR root IN
        SELECT coalesce(pg_partition_root(r.prrelid)::oid, r.prrelid) AS oid FROM pg_publication_rel r
        WHERE r.prpubid = publication AND r.prrelid = pg_event_trigger_table_rewrite_oid()
          AND EXISTS (SELECT FROM pg_attribute a WHERE a.attrelid = r.prrelid AND a.atthasmissing)
      LOOP
        notes := notes || jsonb_build_object('shape', {shape});
      END LOOP;

    ELSE
      PERFORM set_config('adit.busy', 'on', true);
      FOR root IN
        WITH RECURSIVE touched(oid) AS (
          SELECT d.objid FROM pg_event_trigger_ddl_commands() d WHERE d.classid = 'pg_class'::regclass
          UNION
          SELECT i.inhrelid FROM touched t JOIN pg_inherits i ON i.inhparent = t.oid)
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.oid IN (SELECT coalesce(pg_partition_root(t.oid)::oid, t.oid) FROM touched t)
          AND c.relkind IN ('r', 'p') AND c.relpersistence = 'p'
          AND NOT EXISTS (SELECT FROM pg_constraint k WHERE k.conrelid = c.oid AND k.conname = 'adit_made')
          AND (scope->'roots' @> to_jsonb(c.oid::bigint)
               OR EXISTS (SELECT FROM pg_publication_rel r WHERE r.prpubid = publication AND r.prrelid = c.oid)
               OR coalesce(scope->'names'->(n.nspname::text)->(c.relname::text),
                           scope->'names'->(n.nspname::text)->'', 'false')::boolean)
      LOOP
        shape := {shape};
        added := '{}';
        FOR leaf IN
          SELECT c.oid, c.relreplident,
                 EXISTS (SELECT FROM pg_publication_rel r WHERE r.prpubid = publication AND r.prrelid = c.oid) AS published,
                 -- From PostgreSQL 18, updates of a published table with a full identity fail if it has one.
                 EXISTS (SELECT FROM pg_attribute a
                         WHERE a.attrelid = c.oid AND a.attgenerated = 'v' AND NOT a.attisdropped) AS has_virtual_column
          FROM pg_class c WHERE c.oid IN (SELECT p::oid FROM jsonb_array_elements_text(shape->'parts') p)
        LOOP
          IF leaf.has_virtual_column THEN
            IF leaf.published THEN EXECUTE format('ALTER PUBLICATION {name} DROP TABLE ONLY %s', leaf.oid::regclass); END IF;
            shape := NULL;
            CONTINUE;
          END IF;
          IF NOT leaf.published AND leaf.relreplident <> 'd' THEN
            EXECUTE format('COMMENT ON PUBLICATION {name} IS %L', format('%s %s:%s:%s',
              obj_description(publication, 'pg_publication'), leaf.oid, leaf.relreplident,
              coalesce((SELECT i.indexrelid FROM pg_index i WHERE i.indrelid = leaf.oid AND i.indisreplident), 0)));
          END IF;
          IF leaf.relreplident <> 'f' THEN
            EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY FULL', leaf.oid::regclass);
            IF leaf.published THEN
              RAISE NOTICE 'Adit captures %, so its replica identity stays FULL', leaf.oid::regclass;
            END IF;
          END IF;
          IF NOT leaf.published THEN
            EXECUTE format('ALTER PUBLICATION {name} ADD TABLE ONLY %s', leaf.oid::regclass);
            added := added || leaf.oid::bigint;
          END IF;
        END LOOP;
        CONTINUE WHEN shape IS NULL;
        notes := notes || jsonb_build_object('shape', shape, 'published', added,
                                             'empty', tg_tag IN ('CREATE TABLE', 'CREATE SCHEMA'));
      END LOOP;
      PERFORM set_config('adit.busy', 'off', true);
    END IF;

    FOREACH note IN ARRAY notes LOOP
      PERFORM pg_logical_emit_message(true, '{name}',
        (note || (SELECT jsonb_build_object('token', last_value) FROM {name}.token))::text);
    END LOOP;
    -- A message is ordered by where it ends, so the last one ties with a row that follows at once, and
    -- may be decoded after it. That one must be of no consequence.
    IF notes <> '{}' THEN PERFORM pg_logical_emit_message(true, 'adit', ''); END IF;
  END;
EXCEPTION WHEN OTHERS THEN
  RAISE LOG 'Adit could not follow this statement, and will look for its outcome later: %', SQLERRM;
END

(WITH RECURSIVE tree(oid, kind) AS (
   SELECT c.oid, c.relkind FROM pg_class c WHERE c.oid = {root}
   UNION ALL
   SELECT c.oid, c.relkind
   FROM tree t JOIN pg_inherits i ON i.inhparent = t.oid JOIN pg_class c ON c.oid = i.inhrelid
   WHERE t.kind = 'p')
 SELECT jsonb_build_object(
   'object', c.oid::bigint, 'schema', n.nspname, 'table', c.relname, 'last_column', c.relnatts,
   'parts', (SELECT coalesce(jsonb_agg(t.oid::bigint ORDER BY t.oid), '[]') FROM tree t WHERE t.kind <> 'p'),
   'columns', (
     SELECT coalesce(jsonb_agg(jsonb_build_object(
       'id', a.attnum, 'name', a.attname, 'type', a.atttypid::bigint, 'modifier', a.atttypmod,
       'key', EXISTS (SELECT FROM pg_constraint k
                      WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attnum = ANY (k.conkey)),
       'sent', a.attgenerated = ''
               OR (a.attgenerated = 's' AND current_setting('server_version_num')::int >= 180000),
       'backfill', (SELECT array_to_string(m.attmissingval, '') FROM pg_attribute m
                    WHERE m.attrelid = (SELECT min(t.oid) FROM tree t WHERE t.kind = 'r')
                      AND m.attname = a.attname AND m.atthasmissing)) ORDER BY a.attnum), '[]')
     FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped))
 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = {root})

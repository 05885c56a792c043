-- What the WAL engine needs of the publication $1: a row for the whole, then one for each table, or for those in $2
-- if that is not empty. It is one statement so that it has one snapshot. An author is a catalogue row's xmin.
WITH RECURSIVE
  db AS (SELECT d.oid, d.xmin, d.dattablespace FROM pg_database d WHERE d.datname = current_database()),
  publication AS (
    SELECT p.oid, p.xmin, coalesce(to_jsonb(p) ->> 'pubgencols' = 's', false) AS sends_stored,
           p.pubinsert AND p.pubupdate AND p.pubdelete AND NOT p.pubviaroot AND NOT p.puballtables
           AND NOT EXISTS (SELECT FROM pg_publication_namespace n WHERE n.pnpubid = p.oid) AS is_plain
    FROM pg_publication p WHERE p.pubname = $1),
  members AS (
    SELECT c.oid, c.relname, c.reltoastrelid, n.nspname, p.sends_stored,
           jsonb_build_array(r.xmin::text::bigint, n.xmin::text::bigint) AS authors,
           CASE WHEN c.relkind <> 'r' OR c.relam <> 2 THEN 'is not stored as an ordinary heap'
                WHEN c.relreplident <> 'f' THEN 'does not have REPLICA IDENTITY FULL'
                WHEN r.prqual IS NOT NULL OR r.prattrs IS NOT NULL THEN 'is published with a filter' END AS obstacle
    FROM publication p JOIN pg_publication_rel r ON r.prpubid = p.oid JOIN pg_class c ON c.oid = r.prrelid
         JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE $2::oid[] = '{}' OR c.oid = ANY ($2::oid[]) OR c.reltoastrelid = ANY ($2::oid[])),
  used(oid) AS (
    SELECT a.atttypid FROM members m JOIN pg_attribute a ON a.attrelid = m.oid AND a.attnum > 0
    UNION
    SELECT unnest(ARRAY[t.typbasetype, t.typelem]) FROM used u JOIN pg_type t ON t.oid = u.oid)
SELECT document FROM (
  SELECT 0, jsonb_build_object(
    'database', db.oid::bigint, 'is_plain', p.is_plain, 'read_at', pg_current_wal_insert_lsn(),
    'oldest', pg_snapshot_xmin(s)::xid::text::bigint, 'next', pg_snapshot_xmax(s)::xid::text::bigint,
    'running', ARRAY(SELECT x::xid::text::bigint FROM pg_snapshot_xip(s) x),
    'origins', ARRAY(SELECT jsonb_build_array(o.roident::bigint, o.roname) FROM pg_replication_origin o),
    'authors', ARRAY(SELECT author::text::bigint FROM (
      VALUES (db.xmin), (p.xmin)
      UNION ALL SELECT o.xmin FROM pg_replication_origin o
      UNION ALL SELECT e.xmin FROM pg_enum e JOIN used u ON u.oid = e.enumtypid) AS a (author)),
    'types', (
      SELECT jsonb_object_agg(t.oid, jsonb_build_object(
        'name', t.typname, 'is_builtin', t.typnamespace = 'pg_catalog'::regnamespace, 'is_enum', t.typtype = 'e',
        'size', t.typlen, 'alignment', t.typalign, 'base', t.typbasetype::bigint,
        'element', coalesce((SELECT e.oid::bigint FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid), 0),
        'labels', ARRAY(SELECT jsonb_build_array(e.oid::bigint, e.enumlabel) FROM pg_enum e WHERE e.enumtypid = t.oid)))
      FROM used u JOIN pg_type t ON t.oid = u.oid))
  FROM db, publication p, pg_current_snapshot() s
  UNION ALL
  SELECT 1, jsonb_build_object(
    'oid', m.oid::bigint, 'schema', m.nspname, 'name', m.relname, 'obstacle', m.obstacle, 'authors', m.authors,
    'files', ARRAY(
      SELECT jsonb_build_object('relation', c.oid::bigint, 'number', c.relfilenode::bigint,
        'tablespace', coalesce(nullif(c.reltablespace, 0), db.dattablespace)::bigint, 'author', c.xmin::text::bigint)
      FROM pg_class c WHERE c.oid IN (m.oid, m.reltoastrelid)),
    'columns', ARRAY(
      SELECT jsonb_build_object('name', a.attname, 'type', a.atttypid::bigint, 'modifier', a.atttypmod,
        'size', a.attlen, 'alignment', a.attalign, 'author', a.xmin::text::bigint,
        'sent', NOT a.attisdropped AND (a.attgenerated = '' OR (a.attgenerated = 's' AND m.sends_stored)),
        'missing', CASE WHEN a.atthasmissing AND NOT a.attisdropped THEN array_to_string(a.attmissingval, '') END)
      FROM pg_attribute a WHERE a.attrelid = m.oid AND a.attnum > 0 ORDER BY a.attnum))
  FROM db, members m) AS d (rank, document)
ORDER BY rank

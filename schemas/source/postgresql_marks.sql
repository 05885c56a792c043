-- For each published leaf, facts that change when its rows do so without a row change. See marks.hpp.
WITH RECURSIVE
  leaf(oid, member) AS (
    SELECT r.prrelid, r.oid FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE p.pubname = $1),
  used(leaf, type) AS (
    SELECT l.oid, a.atttypid FROM leaf l JOIN pg_attribute a ON a.attrelid = l.oid WHERE a.atttypid >= 16384
    UNION
    SELECT u.leaf, within.type FROM used u JOIN pg_type t ON t.oid = u.type, LATERAL (
      VALUES (t.typbasetype), (t.typelem)
      UNION ALL SELECT a.atttypid FROM pg_attribute a WHERE a.attrelid = t.typrelid
      UNION ALL SELECT r.rngsubtype FROM pg_range r WHERE t.oid IN (r.rngtypid, r.rngmultitypid)) within(type)
    WHERE within.type >= 16384)
SELECT l.oid, 'member ' || l.oid, l.member::text FROM leaf l
UNION ALL
SELECT u.leaf, 'label ' || e.oid, e.enumlabel::text FROM used u JOIN pg_enum e ON e.enumtypid = u.type
UNION ALL
SELECT u.leaf, 'fields ' || t.oid,
       (SELECT string_agg(a.attnum::text, ',' ORDER BY a.attnum) FROM pg_attribute a
        WHERE a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped)
FROM used u JOIN pg_type t ON t.oid = u.type WHERE t.typtype = 'c'
UNION ALL
-- The event trigger, where there is one, knows better.
SELECT l.oid, 'storage ' || l.oid,
       c.relfilenode || ' ' || (SELECT sum(a.xmin::text::bigint) FROM pg_attribute a WHERE a.attrelid = l.oid AND a.attnum > 0)
FROM leaf l JOIN pg_class c ON c.oid = l.oid
WHERE NOT EXISTS (SELECT FROM pg_event_trigger t WHERE t.evtname = $1 || '_table_rewrite' AND t.evtenabled <> 'D')

-- A row for each column of each key by which one row bears on another: its table, the key's id, the table
-- whose values they are, whether NULL counts as one of them, and the column. The column is empty where
-- different values can clash.
SELECT lower(n.nspname), lower(t.relname), k.id, lower(vn.nspname || '.' || v.relname), k.nulls_clash,
       CASE WHEN k.by_value AND coalesce(c.collisdeterministic, true) THEN a.attname::text END
FROM (SELECT indrelid, 'i' || indexrelid, indrelid, indnullsnotdistinct, NOT indisexclusion,
             unnest((indkey::int2[])[0:indnkeyatts - 1])
      FROM pg_index WHERE indisunique OR indisexclusion
      UNION ALL
      SELECT conrelid, 'f' || oid, confrelid, false, true, unnest(conkey)
      FROM pg_constraint WHERE contype = 'f') AS k (owner, id, valued, nulls_clash, by_value, number)
JOIN pg_class t ON t.oid = k.owner
JOIN pg_namespace n ON n.oid = t.relnamespace
JOIN pg_class v ON v.oid = k.valued
JOIN pg_namespace vn ON vn.oid = v.relnamespace
LEFT JOIN pg_attribute a ON a.attrelid = k.owner AND a.attnum = k.number
LEFT JOIN pg_collation c ON c.oid = a.attcollation
WHERE n.nspname NOT IN ('pg_catalog', 'pg_toast')

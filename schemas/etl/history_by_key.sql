
SELECT *, lead(adit_scn) OVER (PARTITION BY adit_cut, {key} ORDER BY adit_scn, adit_sign) AS adit_next
FROM adit_net;
ANALYZE adit_events;
-- An open version ends at its key's first change, unless a truncation comes first.
UPDATE {kept} AS k SET to_scn = e.adit_scn
FROM (
  SELECT {key}, min(adit_scn) AS adit_scn FROM adit_events
  WHERE adit_scn < (SELECT coalesce(truncated_scn, high_scn + 1) FROM adit_due) GROUP BY {key}
) e
WHERE k.to_scn IS NULL AND {same_key};

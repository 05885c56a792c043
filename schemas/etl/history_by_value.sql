,
-- Equal rows form a stack. Each ends at the next event on its level. Those below level 1 are in the table already.
adit_stacked AS (
  SELECT *, dense_rank() OVER (ORDER BY adit_cut, {exact}) AS adit_stack,
    CASE WHEN adit_sign < 0 THEN 1 ELSE 0 END + sum(adit_sign)
      OVER (PARTITION BY adit_cut, {exact} ORDER BY adit_scn ROWS UNBOUNDED PRECEDING) AS adit_level
  FROM adit_net
)
SELECT *, lead(adit_scn) OVER same_level AS adit_next,
  adit_sign < 0 AND lag(adit_scn) OVER same_level IS NULL
    AND adit_scn < (SELECT coalesce(truncated_scn, high_scn + 1) FROM adit_due) AS adit_closes
FROM adit_stacked WINDOW same_level AS (PARTITION BY adit_stack, adit_level ORDER BY adit_scn);
ANALYZE adit_events;
UPDATE {kept} AS k SET to_scn = e.adit_scn
FROM (
  SELECT k.{row_id} AS adit_place, e.adit_stack,
    1 - row_number() OVER (PARTITION BY e.adit_stack ORDER BY k.from_scn DESC) AS adit_level
  FROM adit_events e JOIN {kept} k
    ON k.to_scn IS NULL AND {same_row}
  WHERE e.adit_closes AND e.adit_level = 0
) matches JOIN adit_events e ON e.adit_closes AND e.adit_stack = matches.adit_stack AND e.adit_level = matches.adit_level
WHERE k.{row_id} = matches.adit_place;

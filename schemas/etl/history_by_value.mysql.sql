,
-- Equal rows form a stack. Each ends at the next event on its level. Those below level 1 are in the table already.
adit_stacked AS (
  SELECT *, dense_rank() OVER (ORDER BY adit_cut, {exact}) AS adit_stack,
    CASE WHEN adit_sign < 0 THEN 1 ELSE 0 END + sum(adit_sign)
      OVER (PARTITION BY adit_cut, {exact} ORDER BY adit_scn, adit_seq ROWS UNBOUNDED PRECEDING) AS adit_level
  FROM adit_net
)
SELECT *, lead(adit_scn) OVER same_level AS adit_next,
  adit_sign < 0 AND lag(adit_scn) OVER same_level IS NULL AND adit_scn < coalesce(@adit_cut, @adit_high + 1) AS adit_closes
FROM adit_stacked WINDOW same_level AS (PARTITION BY adit_stack, adit_level ORDER BY adit_scn);
CREATE TEMPORARY TABLE adit_matches (INDEX (adit_stack, adit_level)) AS
SELECT k._rowid_ AS adit_place, e.adit_stack,
  1 - CAST(row_number() OVER (PARTITION BY e.adit_stack ORDER BY k.from_scn DESC) AS SIGNED) AS adit_level
FROM adit_events e STRAIGHT_JOIN {kept} k
  ON k.to_scn IS NULL AND {same_row}
WHERE e.adit_closes AND e.adit_level = 0;
UPDATE adit_events e
STRAIGHT_JOIN adit_matches m ON m.adit_stack = e.adit_stack AND m.adit_level = e.adit_level
STRAIGHT_JOIN {kept} k ON k._rowid_ = m.adit_place
SET k.to_scn = e.adit_scn WHERE e.adit_closes;

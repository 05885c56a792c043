
SELECT *, lead(adit_scn) OVER same_key AS adit_next, row_number() OVER same_key AS adit_place
FROM adit_net WINDOW same_key AS (PARTITION BY adit_cut, {identity} ORDER BY adit_scn, adit_sign);
-- An open version ends at its key's first change, unless a truncation comes first.
UPDATE adit_events e STRAIGHT_JOIN {kept} k ON k.to_scn IS NULL AND {same_key}
SET k.to_scn = e.adit_scn
WHERE e.adit_place = 1 AND e.adit_scn < coalesce(@adit_cut, @adit_high + 1);

CREATE TEMPORARY TABLE adit_events AS
WITH adit_window AS (SELECT @adit_low AS low_scn, @adit_high AS high_scn),
{rows},
{images},
adit_cuts AS (
  SELECT {commit_scn} AS adit_scn, max({change_seq}) AS adit_seq FROM adit_changes WHERE {operation} = 'T' GROUP BY 1
),
-- A truncation takes back what its own commit did before it. adit_cut is the next commit that has one.
adit_live AS (
  SELECT i.*, (SELECT min(later.adit_scn) FROM adit_cuts later WHERE later.adit_scn > i.adit_scn) AS adit_cut
  FROM adit_images i LEFT JOIN adit_cuts own ON own.adit_scn = i.adit_scn
  WHERE i.adit_seq > coalesce(own.adit_seq, 0)
),
{cancel}{versions}
UPDATE {kept} SET to_scn = @adit_cut WHERE @adit_cut IS NOT NULL AND to_scn IS NULL;
INSERT INTO {kept} ({columns}, from_scn, to_scn)
SELECT {columns}, adit_scn, coalesce(adit_next, adit_cut) FROM adit_events WHERE adit_sign > 0;

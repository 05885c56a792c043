adit_truncation AS (
  SELECT {commit_scn} AS adit_scn, {change_seq} AS adit_seq FROM adit_changes
  WHERE {operation} = 'T' ORDER BY 1 DESC, 2 DESC LIMIT 1
),
-- Only what follows the last truncation counts.
adit_live AS (
  SELECT * FROM adit_images i
  WHERE NOT EXISTS (SELECT 1 FROM adit_truncation t WHERE (t.adit_scn, t.adit_seq) >= (i.adit_scn, i.adit_seq))
)

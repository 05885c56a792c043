-- Each change takes its old row away (-1) and adds its new one (+1). A truncation has the sign 0.
adit_images AS (
  SELECT {commit_scn} AS adit_scn, {change_seq} AS adit_seq, -1 AS adit_sign,
    {old_image}
  FROM adit_changes WHERE {operation} IN ('U', 'D')
  UNION ALL
  SELECT {commit_scn}, {change_seq}, CASE {operation} WHEN 'T' THEN 0 ELSE 1 END,
    {new_image}
  FROM adit_changes WHERE {operation} IN ('L', 'I', 'U', 'T')
)

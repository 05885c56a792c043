{check},
-- A problem becomes an error, never a short answer.
adit_window AS (
  SELECT low_scn, high_scn FROM adit_check WHERE {fail} IS NULL LIMIT 1
)

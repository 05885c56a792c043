adit_changes AS NOT MATERIALIZED (
  SELECT * FROM {stage}
  WHERE {commit_scn} > (SELECT low_scn FROM adit_window) AND {commit_scn} <= (SELECT high_scn FROM adit_window)
    AND EXISTS (SELECT 1 FROM adit_window)
)

adit_changes AS (
  SELECT s.* FROM adit_window w STRAIGHT_JOIN {stage} s ON s.{commit_scn} > w.low_scn AND s.{commit_scn} <= w.high_scn
)

-- Of several equal rows, as many go as were taken away.
CREATE TEMPORARY TABLE adit_matches AS
SELECT k._rowid_ AS adit_place, e.adit_balance, row_number() OVER (PARTITION BY e.adit_scn, e.adit_seq) AS adit_nth
FROM adit_events e STRAIGHT_JOIN {kept} k
  ON {same_row}
WHERE e.adit_sign < 0 AND e.adit_nth = 1;
DELETE k FROM adit_matches m STRAIGHT_JOIN {kept} k ON k._rowid_ = m.adit_place WHERE m.adit_nth <= -m.adit_balance;

-- Of several equal rows, as many go as were taken away.
DELETE FROM {kept} WHERE {row_id} IN (
  SELECT adit_place FROM (
    SELECT k.{row_id} AS adit_place, e.adit_balance,
      row_number() OVER (PARTITION BY e.adit_scn, e.adit_seq) AS adit_nth
    FROM adit_events e JOIN {kept} k
      ON {same_row}
    WHERE e.adit_sign < 0 AND e.adit_nth = 1
  ) matches
  WHERE adit_nth <= -adit_balance
);

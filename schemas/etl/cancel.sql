-- Images with exactly the same values cancel, so it does not matter in what order keys were moved or swapped.
adit_net AS (
  SELECT * FROM (
    SELECT *,
      sum(adit_sign) OVER (PARTITION BY {group}) AS adit_balance,
      row_number() OVER (PARTITION BY {group}, adit_sign ORDER BY adit_scn DESC, adit_seq DESC) AS adit_nth
    FROM adit_live
  ) counted
  WHERE adit_nth <= adit_sign * adit_balance
)

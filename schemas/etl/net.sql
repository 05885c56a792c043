-- The net changes of {stage} in a consumer's window: one row for each key that differs across it.
-- A first row with the operation T means that all rows from before the window are gone.
WITH {window},
{net},
adit_paired AS (
  SELECT adit_scn, adit_seq, adit_sign, lead(adit_sign) OVER same_key AS adit_next,
    CASE WHEN adit_sign < 0 THEN 'D' WHEN lag(adit_sign) OVER same_key < 0 THEN 'U' ELSE 'I' END AS {operation},
    {pairs}
  FROM adit_net WINDOW same_key AS (PARTITION BY {identity} ORDER BY adit_sign)
  UNION ALL
  SELECT adit_scn, adit_seq, 0, NULL, 'T', {nulls} FROM adit_truncation
)
SELECT {operation}, {pair_names}
FROM adit_paired
WHERE adit_sign >= 0 OR coalesce(adit_next, 0) <= 0
ORDER BY CASE {operation} WHEN 'T' THEN 1 WHEN 'D' THEN 2 WHEN 'U' THEN 3 ELSE 4 END, adit_scn, adit_seq

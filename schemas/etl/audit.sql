-- What happened to one row in {stage}: a line for each column that a change gave another value.
WITH {window},
{rows},
adit_row AS (
  SELECT *, lag({operation}) OVER (ORDER BY {commit_scn}, {change_seq}) AS adit_before FROM adit_changes
  WHERE {operation} IN ('U', 'D') AND {old_key}
    OR {operation} IN ('L', 'I', 'U') AND {new_key}
    OR {operation} = 'T'
),
adit_names (adit_place, adit_name) AS (
  {names}
),
adit_values AS (
  SELECT {metadata}, adit_before, adit_place, adit_name,
    CASE adit_place
      {old_values}
    END AS adit_old,
    CASE adit_place
      {new_values}
    END AS adit_new
  FROM adit_row CROSS JOIN adit_names
)
SELECT {metadata}, adit_name AS column_name, adit_old AS old_value, adit_new AS new_value
FROM adit_values
WHERE NOT ({same_value})
  -- A truncation that found the row has one line, without a column.
  OR {operation} = 'T' AND adit_place = 0 AND adit_before IN ('L', 'I', 'U')
ORDER BY {commit_scn}, {change_seq}, adit_place

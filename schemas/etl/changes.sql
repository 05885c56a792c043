-- The rows of {stage} in a consumer's window.
WITH {window},
{rows}
SELECT * FROM adit_changes ORDER BY {commit_scn}, {change_seq}

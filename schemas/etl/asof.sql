-- The table of {stage} as it was after the commit SCN {scn}.
WITH {window},
{net}
SELECT {columns} FROM adit_net WHERE adit_sign > 0{order}

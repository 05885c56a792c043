-- The table of {stage} as it was after the commit SCN {scn}, from its history.
WITH {window}
SELECT {history_columns} FROM adit_window w CROSS JOIN {kept} h
WHERE h.from_scn <= w.high_scn AND (h.to_scn IS NULL OR h.to_scn > w.high_scn){order}

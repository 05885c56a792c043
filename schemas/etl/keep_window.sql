-- The changes that {kept} lacks. Every later step needs this table.
CREATE TEMP TABLE adit_due AS
WITH {window},
{rows}
SELECT low_scn, high_scn, (SELECT min({commit_scn}) FROM adit_changes WHERE {operation} = 'T') AS truncated_scn
FROM adit_window;

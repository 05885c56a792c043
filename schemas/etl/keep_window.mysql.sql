-- The changes that {kept} lacks. Every later step needs these variables.
SET @adit_low = NULL, @adit_high = NULL, @adit_cut = NULL;
DROP TEMPORARY TABLE IF EXISTS adit_events, adit_matches;
WITH {window},
{rows}
SELECT low_scn, high_scn, (SELECT min({commit_scn}) FROM adit_changes WHERE {operation} = 'T')
FROM adit_window INTO @adit_low, @adit_high, @adit_cut;

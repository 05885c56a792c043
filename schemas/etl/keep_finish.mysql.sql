UPDATE {adit}consumers SET low_scn = @adit_high WHERE pipeline = {pipeline} AND name = {name};
DROP TEMPORARY TABLE IF EXISTS adit_events, adit_matches;

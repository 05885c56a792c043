-- One statement, so that all tables come to the same commit. Another job may have taken one further meanwhile.
UPDATE {adit}consumers
SET high_scn = (SELECT CASE WHEN low_scn > {goal} THEN low_scn ELSE {goal} END FROM {adit}position WHERE pipeline = {pipeline})
WHERE pipeline = {pipeline} AND name IN ({names});

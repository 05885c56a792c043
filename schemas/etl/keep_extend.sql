-- One statement, so that all tables come to the same commit.
UPDATE {adit}consumers
SET high_scn = {goal}
WHERE pipeline = {pipeline} AND name IN ({names});

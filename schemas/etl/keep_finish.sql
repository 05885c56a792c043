UPDATE {adit}consumers SET low_scn = (SELECT high_scn FROM adit_due), revision = {revision}
WHERE pipeline = {pipeline} AND name = {name};
DROP TABLE adit_events;
DROP TABLE adit_due;

-- {kept} has a consumer of its own, which starts again if the table is gone.
DELETE FROM {adit}consumers
WHERE pipeline = {pipeline} AND name = {name} AND revision IS NOT NULL AND NOT {exists};
INSERT INTO {adit}consumers (pipeline, name, low_scn, high_scn, revision)
SELECT {pipeline}, {name}, 0, 0, {revision} FROM DUAL WHERE NOT {exists};
CREATE TABLE IF NOT EXISTS {kept} (
  {declarations},
  _rowid_ bigint NOT NULL AUTO_INCREMENT INVISIBLE,
  PRIMARY KEY (_rowid_),
  {index}
){options};

-- {kept} has a consumer of its own, which starts again if the table is gone.
DELETE FROM {adit}consumers
WHERE pipeline = {pipeline} AND name = {name} AND revision IS NOT NULL AND NOT {exists};
INSERT INTO {adit}consumers (pipeline, name, low_scn, high_scn, revision)
SELECT {pipeline}, {name}, 0, 0, {revision} WHERE NOT {exists};
CREATE TABLE IF NOT EXISTS {kept} (
  {declarations},
  CONSTRAINT adit_made CHECK (1 = 1)
);

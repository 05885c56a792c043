CREATE TABLE adit_consumers (
  pipeline text NOT NULL,
  name text NOT NULL,
  low_scn bigint NOT NULL,
  high_scn bigint NOT NULL,
  revision bigint,
  PRIMARY KEY (pipeline, name),
  CONSTRAINT adit_made CHECK (1 = 1)
)

CREATE TABLE adit_revisions (
  pipeline text NOT NULL,
  revision bigint NOT NULL,
  source_schema text NOT NULL,
  source_table text NOT NULL,
  state text NOT NULL,
  first_scn bigint NOT NULL,
  layout text NOT NULL,
  PRIMARY KEY (pipeline, revision),
  CONSTRAINT adit_made CHECK (1 = 1)
)

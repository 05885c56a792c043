CREATE TABLE adit_mirrors (
  pipeline text NOT NULL,
  source_schema text NOT NULL,
  source_table text NOT NULL,
  mirror_schema text NOT NULL,
  mirror_table text NOT NULL,
  made_by_apply integer NOT NULL,
  layout text NOT NULL,
  ahead_scn bigint NOT NULL,
  ahead_seq bigint NOT NULL,
  rehearsed_scn bigint NOT NULL,
  PRIMARY KEY (pipeline, source_schema, source_table),
  CONSTRAINT adit_made CHECK (1 = 1)
)

CREATE TABLE adit_ddl (
  pipeline text NOT NULL,
  commit_scn bigint NOT NULL,
  source_schema text NOT NULL,
  source_table text NOT NULL,
  description text NOT NULL,
  event_seq bigint NOT NULL,
  needs_reload integer NOT NULL,
  PRIMARY KEY (pipeline, commit_scn, event_seq),
  CONSTRAINT adit_made CHECK (1 = 1)
)

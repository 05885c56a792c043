CREATE TABLE adit_conflicts (
  id bigint NOT NULL,
  pipeline text NOT NULL,
  commit_scn bigint NOT NULL,
  source_table text NOT NULL,
  kind text NOT NULL,
  detail text NOT NULL,
  resolution text,
  change_seq bigint NOT NULL,
  source_schema text NOT NULL,
  stage_row text NOT NULL,
  operation text,
  old_row text,
  new_row text,
  target_row text,
  PRIMARY KEY (id),
  CONSTRAINT adit_made CHECK (1 = 1)
)

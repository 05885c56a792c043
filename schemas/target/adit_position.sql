CREATE TABLE adit_position (
  pipeline text NOT NULL,
  apply text NOT NULL,
  applied_scn bigint NOT NULL,
  purged_scn bigint NOT NULL,
  format_version integer NOT NULL,
  PRIMARY KEY (pipeline),
  CONSTRAINT adit_made CHECK (1 = 1)
)

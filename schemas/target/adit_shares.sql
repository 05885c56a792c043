CREATE TABLE adit_shares (
  pipeline text NOT NULL,
  share integer NOT NULL,
  shares integer NOT NULL,
  applied_scn bigint NOT NULL,
  PRIMARY KEY (pipeline, share),
  CONSTRAINT adit_made CHECK (1 = 1)
)

CREATE TABLE adit_flaws (
  pipeline text NOT NULL,
  source_schema text NOT NULL,
  source_table text NOT NULL,
  kind text NOT NULL,
  from_scn bigint NOT NULL,
  until_scn bigint,
  description text NOT NULL,
  CONSTRAINT adit_made CHECK (1 = 1)
)

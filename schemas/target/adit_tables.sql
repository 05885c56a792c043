CREATE TABLE adit_tables (
  pipeline text NOT NULL,
  stage_schema text NOT NULL,
  stage_table text NOT NULL,
  layout text NOT NULL,
  PRIMARY KEY (stage_schema, stage_table),
  CONSTRAINT adit_made CHECK (1 = 1)
)

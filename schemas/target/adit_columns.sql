CREATE TABLE adit_columns (
  pipeline text NOT NULL,
  source_schema text NOT NULL,
  source_table text NOT NULL,
  source_column text NOT NULL,
  stage_schema text NOT NULL,
  stage_table text NOT NULL,
  old_column text NOT NULL,
  new_column text NOT NULL,
  ordinal integer NOT NULL,
  in_key integer NOT NULL,
  PRIMARY KEY (stage_schema, stage_table, ordinal),
  CONSTRAINT adit_made CHECK (1 = 1)
)

CREATE TABLE adit_links (
  pipeline text NOT NULL,
  node text NOT NULL,
  origin text NOT NULL,
  in_mesh boolean NOT NULL,
  forgotten boolean NOT NULL DEFAULT false,
  backend_pid integer NOT NULL,
  waits_for text NOT NULL DEFAULT '',
  format_version integer NOT NULL,
  PRIMARY KEY (pipeline),
  CONSTRAINT adit_made CHECK (1 = 1)
)

CREATE TABLE {journal} (
  id INTEGER PRIMARY KEY, tbl INTEGER, op TEXT, n INTEGER, at REAL, v1,
  CONSTRAINT adit_made CHECK (1 = 1)
);
CREATE TABLE {held} (
  id INTEGER PRIMARY KEY, tbl INTEGER, rid INTEGER, at REAL, v1,
  CONSTRAINT adit_made CHECK (1 = 1)
);

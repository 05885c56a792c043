-- Checks how rows lie in the physical log: the types that the WAL engine prints itself, arrays of all that it
-- decodes, compression, and rows that are shorter than their table.
CREATE SCHEMA app;
CREATE TYPE app.mood AS ENUM ('', 'calm', 'NULL', 'very "odd", this');
CREATE DOMAIN app.scores AS integer[];
CREATE DOMAIN app.price AS numeric(6, 2);
CREATE TABLE app.printed (
  id integer PRIMARY KEY, span interval, clock timetz, object oid, label name, words tsvector, tree jsonb
);
CREATE TABLE app.listed (
  id integer PRIMARY KEY, flags boolean[], smalls smallint[], larges bigint[], singles real[], doubles float8[],
  exacts numeric[], prices app.price[], days date[], clocks time[], zoned timetz[], moments timestamp[],
  instants timestamptz[], spans interval[], tokens uuid[], texts text[], padded char(3)[], names name[],
  blobs bytea[], documents json[], trees jsonb[], moods app.mood[], scores app.scores, nested app.scores[],
  cash money[], places point[]
);
CREATE TABLE app.packed (
  id integer PRIMARY KEY, tiny "char", pglz text COMPRESSION pglz, lz4 text COMPRESSION lz4, outside bytea,
  tree jsonb COMPRESSION lz4, numbers integer[], exact numeric
);
ALTER TABLE app.packed DROP tiny, ALTER outside SET STORAGE EXTERNAL;

CREATE TABLE app.grown (id smallint PRIMARY KEY, place point, note text, flag boolean, amount bigint);
INSERT INTO app.grown VALUES (1, '(1,2)', 'a', true, 10), (2, NULL, repeat('b', 200), NULL, 20), (3, '(3,4)', NULL, false, 30);
ALTER TABLE app.grown DROP place, DROP note,
  ADD level integer DEFAULT 7, ADD bare text, ADD tags text[] DEFAULT '{a,"b c"}', ADD mood app.mood DEFAULT 'calm',
  ADD exact numeric DEFAULT 1.50, ADD tree jsonb DEFAULT '{"a": 1}', ADD bytes bytea DEFAULT '\x00ff',
  ADD instant timestamptz DEFAULT '2001-02-03 04:05+06', ADD ratio float8 DEFAULT 0.1, ADD truth boolean DEFAULT true;
ALTER TABLE app.grown ALTER level SET DEFAULT 8;

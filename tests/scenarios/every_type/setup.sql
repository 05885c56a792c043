-- Checks every built-in type and its array, user-defined and extension types, and the ways in which one statement changes other rows.
CREATE SCHEMA app;
CREATE EXTENSION hstore;
CREATE EXTENSION citext;
CREATE EXTENSION ltree;
CREATE TYPE app.mood AS ENUM ('calm', 'NULL', 'very "odd", this');
CREATE TYPE app.address AS (street text, number integer, moods app.mood[]);
CREATE TYPE app.text_range AS RANGE (subtype = text);
CREATE DOMAIN app.required AS text NOT NULL;
CREATE DOMAIN app.short_required AS app.required CHECK (length(VALUE) < 9);
CREATE DOMAIN app.scores AS integer[];
CREATE DOMAIN app.price AS numeric(6, 2);

-- Each type gets a column and an array column. Row 1 has the first value, row 2 the second, and row 3 NULL.
CREATE TEMPORARY TABLE samples (type text, first text, second text);
INSERT INTO samples VALUES
  ('boolean', 't', 'f'), ('smallint', '-32768', '32767'), ('integer', '-2147483648', '0'),
  ('bigint', '-9223372036854775808', '9223372036854775807'), ('real', '-0', '1e-45'),
  ('double precision', 'NaN', '0.30000000000000004'), ('numeric', 'Infinity', '1.500'),
  ('numeric(7,2)', '-0.01', 'NaN'), ('money', '-92233720368547758.08', '1234.5'),
  ('text', '', E'NULL,"\\{}\r\n'), ('varchar(3)', '', 'ééé'), ('char(3)', '', 'a'), ('bpchar', 'a  ', ''),
  ('"char"', '', 'x'), ('name', '', 'a name'), ('bytea', '', '\x00ff'),
  ('bit(3)', '000', '101'), ('"bit"', '1', '0101'), ('varbit', '', '100000001'),
  ('date', '4714-11-24 BC', '5874897-12-31'), ('time', '24:00', '00:00:00.000001'),
  ('timetz', '24:00-15:59', '00:00:00.5+05:30:15'), ('timestamp', '-infinity', '294276-12-31 23:59:59.999999'),
  ('timestamp(0)', '0001-01-01 BC', '2000-01-01'), ('timestamptz', 'infinity', '0044-03-15 12:00+01 BC'),
  ('interval', '-178000000 years', '1 mon -1 day 25:00:00.000001'), ('interval year to month', '1-2', '0'),
  ('interval day to second(2)', '1 2:03:04.56', '-1 day'),
  ('uuid', '00000000-0000-0000-0000-000000000000', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'),
  ('json', 'null', '{ "a":1, "a":2 }'), ('jsonb', '""', '{"a": [1.0, null]}'), ('jsonpath', '$', '$.a[*] ? (@ > 1)'),
  ('xml', '', '<a b="c">é</a> text'), ('inet', '::ffff:192.0.2.1/120', '192.0.2.1'),
  ('cidr', '2001:db8::/32', '192.0.2.0/24'), ('macaddr', '00:00:5e:00:53:01', 'ff:ff:ff:ff:ff:ff'),
  ('macaddr8', '00:00:5e:ef:10:00:00:01', '00:00:5e:00:53:01'), ('point', '(0.1,-0)', '(NaN,Infinity)'),
  ('line', '{1,-1,0}', '{0,1,1e-300}'), ('lseg', '[(0,0),(1,1)]', '[(0,0),(0,0)]'),
  ('box', '(1,1),(0,0)', '(0.1,0.2),(3,4)'), ('path', '[(0,0),(1,1)]', '((0,0),(1,1))'),
  ('polygon', '((0,0),(1,1),(1,0))', '((0,0))'), ('circle', '<(0,0),0>', '<(1,2),0.1>'),
  ('tsvector', '', $$'it''s':1A b:2,3$$), ('tsquery', '', 'a & !b <2> c:*'),
  ('int4range', 'empty', '[1,5]'), ('int8range', '(,)', '(,0)'), ('numrange', '[1.50,1.50]', '(0,Infinity)'),
  ('daterange', '[-infinity,infinity]', '[2000-01-01,)'), ('tsrange', 'empty', '[2000-01-01,2000-01-02)'),
  ('tstzrange', '(,)', '[2000-01-01 00:00+05,)'), ('int4multirange', '{}', '{[1,2),[4,5)}'),
  ('int8multirange', '{}', '{(,)}'), ('nummultirange', '{}', '{[1.0,2.00]}'),
  ('datemultirange', '{}', '{[2000-01-01,)}'), ('tsmultirange', '{}', '{[2000-01-01,)}'),
  ('tstzmultirange', '{}', '{[2000-01-01 00:00+05,)}'), ('oid', '0', '4294967295'), ('xid', '0', '4294967295'),
  ('xid8', '0', '18446744073709551615'), ('cid', '0', '7'), ('tid', '(0,0)', '(4294967295,65535)'),
  ('pg_lsn', '0/0', 'FFFFFFFF/FFFFFFFF'), ('pg_snapshot', '10:20:10,14', '1:1:'), ('txid_snapshot', '10:20:', '1:1:'),
  ('int2vector', '', '1 2'), ('oidvector', '', '1 2'), ('refcursor', '', 'c'),
  ('aclitem', '=r/postgres', 'postgres=a*w/postgres'), ('regclass', 'pg_class', '0'), ('regtype', 'integer', 'app.mood'),
  ('regproc', 'now', '-'), ('regprocedure', 'abs(integer)', '-'), ('regoper', '||/', '0'),
  ('regoperator', '+(integer,integer)', '0'), ('regnamespace', 'app', '-'), ('regrole', 'postgres', '-'),
  ('regconfig', 'english', 'simple'), ('regdictionary', 'simple', '-'), ('regcollation', '"C"', '-'),
  ('app.mood', 'NULL', 'very "odd", this'), ('app.address', '(,,)', '("",1,"{calm,NULL}")'),
  ('app.text_range', 'empty', '["","a,b")'), ('app.text_multirange', '{}', '{[a,b)}'),
  ('app.scores', '{}', '[-1:0][2:3]={{1,NULL},{3,4}}'), ('app.price', '1.5', 'NaN'),
  ('hstore', '', 'a=>NULL, "b c"=>""'), ('citext', '', 'MiXed'), ('ltree', '', 'top.science');
SELECT format('CREATE TABLE app.sample (id integer PRIMARY KEY, %s)',
              string_agg(format('%I %s, %I %2$s[]', type, type, type || ' array'), ', '))
FROM samples \gexec
SELECT format('INSERT INTO app.sample VALUES (1, %s), (2, %s)',
              string_agg(format('%L, %L', first, '{}'), ', '),
              string_agg(format('%L, %L', second,
                                CASE type WHEN 'box' THEN '{(1,1),(0,0);NULL}' ELSE ARRAY[second, first, NULL]::text END), ', '))
FROM samples \gexec
INSERT INTO app.sample (id) VALUES (3);

CREATE TABLE app.customer (id integer PRIMARY KEY, gone text, name app.short_required, names app.required[]);
INSERT INTO app.customer VALUES (1, 'x', '', '{""}'), (2, 'y', 'second', NULL), (3, 'z', 'third', '{}');
-- These rows now have a value that is not shown, and show one that is not stored.
ALTER TABLE app.customer DROP gone, ADD level integer DEFAULT 7;
ALTER TABLE app.customer ALTER level SET DEFAULT 8;
CREATE TABLE app.purchase (
  id integer PRIMARY KEY,
  buyer integer REFERENCES app.customer ON UPDATE CASCADE ON DELETE CASCADE,
  payer integer REFERENCES app.customer ON UPDATE SET NULL ON DELETE SET NULL
);
INSERT INTO app.purchase VALUES (1, 1, 3), (2, 2, 3), (3, 3, 2);

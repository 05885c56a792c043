-- Checks the types that stream in binary, at their limits. Any other type would switch the whole stream to text.
CREATE SCHEMA app;
CREATE TYPE app.mood AS ENUM ('', 'calm', 'very "odd", this');
CREATE DOMAIN app.positive AS bigint NOT NULL CHECK (VALUE > 0);
CREATE TABLE app.sample (
  id app.positive PRIMARY KEY,
  flag boolean, small smallint, medium integer, large bigint, single real, double double precision,
  exact numeric, scaled numeric(12, 4), rounded numeric(5, -2),
  day date, clock time, coarse_clock time(0), moment timestamp, instant timestamptz,
  token uuid, words text, bounded varchar(5), padded char(5), bytes bytea, document json, tree jsonb, mood app.mood
);
INSERT INTO app.sample VALUES
  (1, false, -32768, -2147483648, -9223372036854775808, '-Infinity', '-Infinity',
   '-Infinity', -99999999.9999, -9999900,
   '4714-11-24 BC', '00:00', '00:00', '4714-11-24 00:00 BC', '4714-11-24 00:00+00 BC',
   '00000000-0000-0000-0000-000000000000', '', '', '', '', 'null', 'null', ''),
  (2, true, 32767, 2147483647, 9223372036854775807, 3.4028235e38, 1.7976931348623157e308,
   1e1000, 99999999.9999, 9999900,
   '5874897-12-31', '24:00', '23:59:59', '294276-12-31 23:59:59.999999', '294276-12-31 23:59:59.999999+00',
   'ffffffff-ffff-ffff-ffff-ffffffffffff', E'a,"b"\r\n\\N\t😀', 'ééééé', 'é', '\x00ff0a',
   E'{ "a": 1,\n "a": 1.0e0, "b": "\\u0000" }', '{"b": [1.50, "é"], "a": {}}', 'very "odd", this'),
  (3, NULL, 0, 0, 0, '-0', '-0', 0.000, 0, 0,
   'infinity', '00:00:00.000001', NULL, 'infinity', 'infinity', NULL, '\.', ' ', '  a', '\x5c', '""', '""', 'calm'),
  (4, NULL, -1, -1, -1, 'NaN', 'NaN', 'NaN', 'NaN', 'NaN',
   '-infinity', '12:00:00.10', NULL, '-infinity', '-infinity', NULL, 'NULL', NULL, NULL, NULL, '[]', '[]', NULL),
  (5, NULL, NULL, NULL, NULL, 1e-45, 5e-324, 1e-1000, 0.0001, 100,
   '0001-12-31 BC', NULL, NULL, '0001-12-31 23:59:59.999999 BC', '0001-01-01 00:00+14', NULL,
   repeat('long ', 5000), NULL, NULL, NULL, NULL, NULL, NULL),
  (6, NULL, NULL, NULL, NULL, 0.1, 0.30000000000000004, -0.00010, NULL, NULL,
   '1582-10-10', NULL, NULL, '1999-12-31 23:59:59.5', '1883-11-18 12:00 America/New_York',
   NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO app.sample (id) VALUES (7);

-- Values spread over each type's range, since printing is where a binary value could go wrong.
CREATE TABLE app.spread (
  id integer, single real, double double precision, exact numeric, day date, clock time, moment timestamp
);
SELECT setseed(0.5);
INSERT INTO app.spread
SELECT n, (random() - 0.5) * 10 ^ (n % 70 - 35), (random() - 0.5) * 10 ^ (n % 600 - 300),
       round((random() - 0.5)::numeric * 10::numeric ^ (n % 40 - 10), n % 23),
       date '2000-01-01' + (random() * 4800000 - 2400000)::integer, time '00:00' + random() * interval '24 hours',
       timestamp '2000-01-01' + (random() - 0.5) * interval '4000000 days'
FROM generate_series(1, 1200) n;
INSERT INTO app.spread (single, double) SELECT 10 ^ n, 10 ^ n FROM generate_series(-30, 30) n;
INSERT INTO app.spread (single, double) SELECT 2 ^ n, 2 ^ n FROM generate_series(-69, 69) n;

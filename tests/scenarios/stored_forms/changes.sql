SELECT setseed(0.25);
INSERT INTO app.printed VALUES
  (1, '0', '00:00+00', 0, '', '', 'null'),
  (2, '-178000000 years', '24:00-15:59', 4294967295, repeat('n', 63), $$'it''s':1A 'a\\b':2,3B,16383C é$$, '"a\u0001\b\f\n\r\t\"\\/é😀"'),
  (3, '1 year 1 mon 1 day 00:00:01', '00:00:00.5+05:30:15', 1, 'a b', 'ab:1 abc abcd:2D', '[[], {}, [[1.50]], {"": {"a": [true, false]}}]'),
  (4, '-1 mon +2 days -00:00:00.000001', '12:00-00:00:01', NULL, NULL, NULL, '-1e-20'),
  (5, '2562047788:00:54.775807', NULL, NULL, NULL, NULL, (repeat('[', 2000) || repeat(']', 2000))::jsonb),
  (6, '-1 day +1 hour', NULL, NULL, NULL, NULL, (SELECT jsonb_object_agg('k' || n, jsonb_build_array(n / 7.0, 'x')) FROM generate_series(1, 100) n));
SELECT $$INSERT INTO app.printed (id, span) VALUES (7, 'infinity'), (8, '-infinity')$$
WHERE current_setting('server_version_num')::integer >= 170000 \gexec
INSERT INTO app.printed (id, span, words)
SELECT n, make_interval(months => (random() * 60 - 30)::integer * (n % 2), days => (random() * 4 - 2)::integer,
                        secs => round((random() * 400000 - 200000)::numeric, n % 7) * (n % 3)),
       to_tsvector('simple', repeat(left(md5(n::text), n % 9) || ' w ', n % 4))
FROM generate_series(100, 400) n;

INSERT INTO app.listed VALUES
  (1, '{t,NULL,f}', '{-32768,1,NULL}', '{{1,2},{3,NULL}}', '{NaN,-0,1e-45}', '{Infinity,1e23,0.30000000000000004}',
   '{NaN,-Infinity,1.500,1e200,-0.00001}', '{1.5}', '{infinity,"4714-11-24 BC"}', '{24:00}', '{01:02+03,NULL,04:05-06}',
   '{"2000-01-01 00:00:00.5"}', '{"0044-03-15 12:00+01 BC"}', '{"1 day",0}', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}',
   ARRAY['', 'null', 'a,b', E'"\\', '{', ' ', E'\v', 'é', 'x', NULL], '{a,""}', '{a,"b c"}', ARRAY['\x', '\x00ff']::bytea[],
   ARRAY['{ "a":1 }', '1']::json[], ARRAY['{"a": [1.0, null]}', 'null', '"x"']::jsonb[], ARRAY['', 'NULL', 'calm', NULL]::app.mood[],
   '[-1:0][2:3]={{1,NULL},{3,4}}', '{"{1,2}","{}",NULL}');
INSERT INTO app.listed (id, smalls, texts, scores) VALUES
  (2, '{}', '{NULL}', '{{{{{{1},{2}}}}}}'), (3, '[0:0]={1}', '{{a},{b}}', array_fill(NULL::integer, ARRAY[3, 7]));
INSERT INTO app.listed (id, doubles, singles, exacts)
SELECT 4, array_agg((random() - 0.5) * 10 ^ (n - 300)), array_agg(((random() - 0.5) * 10 ^ (n % 70 - 35))::real),
       array_agg(round((random() - 0.5)::numeric * 10::numeric ^ (n - 300), n % 90))
FROM generate_series(1, 600) n;
UPDATE app.listed SET id = -id, cash = '{0,-0.05,999.99,1000,-92233720368547758.08}', places = '{"(0.1,-0)","(NaN,1e300)"}';

-- Compressed within the row, compressed outside it, and outside as it is.
INSERT INTO app.packed
SELECT n, body, body, body::bytea, to_jsonb(string_to_array(body, '0')), array_fill(n, ARRAY[n * 300]), repeat('123456789', n * 300)::numeric
FROM generate_series(1, 6) n,
     LATERAL (SELECT string_agg(repeat(md5(k::text), 20), '') FROM generate_series(1, n * n * n * n / 2 + 4) k) AS b (body);
UPDATE app.packed SET id = id + 10;
UPDATE app.packed SET lz4 = pglz || 'x' WHERE id % 2 = 0;
INSERT INTO app.packed SELECT id + 1, pglz, lz4, outside FROM app.packed ON CONFLICT (id) DO UPDATE SET outside = excluded.outside;
DELETE FROM app.packed WHERE id < 14;

UPDATE app.grown SET amount = amount + 1 WHERE id = 1;
DELETE FROM app.grown WHERE id = 2;
INSERT INTO app.grown (id) VALUES (4);
UPDATE app.grown SET level = NULL;

-- COPY writes the chunks of several rows before any of the rows.
COPY app.packed (id, outside) FROM PROGRAM 'for n in 101 102 103; do printf "$n\t%0${n}00d\n" $n; done';

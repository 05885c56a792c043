CREATE TEMPORARY TABLE copied AS TABLE app.sample;
UPDATE app.sample SET id = id + 10;
INSERT INTO app.sample TABLE copied;
DELETE FROM app.sample WHERE id > 10;

UPDATE app.customer SET id = 11 WHERE id = 1;
DELETE FROM app.customer WHERE id = 2;
MERGE INTO app.customer USING (VALUES (3), (4), (11)) AS wanted (id) ON customer.id = wanted.id
  WHEN MATCHED AND wanted.id = 11 THEN DELETE
  WHEN MATCHED THEN UPDATE SET name = 'merged'
  WHEN NOT MATCHED THEN INSERT (id, name) VALUES (wanted.id, 'new');
INSERT INTO app.customer (id, name) VALUES (4, 'upsert'), (5, 'fifth')
  ON CONFLICT (id) DO UPDATE SET name = excluded.name;

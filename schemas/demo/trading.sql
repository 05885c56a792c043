INSERT INTO sale VALUES (3, 3, 1), (4, 1, 5);
UPDATE sale SET quantity = 12 WHERE id = 2;
UPDATE sale SET product_id = 3 WHERE id = 4;
DELETE FROM sale WHERE id = 1;
UPDATE product SET cents = 2600 WHERE name = 'lamp';
-- Rolled back, so it is never captured.
BEGIN; DELETE FROM sale; ROLLBACK;

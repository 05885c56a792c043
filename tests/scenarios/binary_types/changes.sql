INSERT INTO app.sample
SELECT id + 10, flag, small, medium, large, single, double, exact, scaled, rounded, day, clock, coarse_clock,
       moment, instant, token, words, bounded, padded, bytes, document, tree, mood
FROM app.sample;
UPDATE app.sample SET id = id + 100 WHERE id < 10;
DELETE FROM app.sample WHERE id BETWEEN 11 AND 13;
UPDATE app.spread SET id = -id;

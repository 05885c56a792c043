-- The small shop of scripts/demo, as it is before capture begins.
CREATE TABLE product (
  id    INTEGER PRIMARY KEY,
  name  TEXT NOT NULL UNIQUE,
  cents INTEGER NOT NULL
);

CREATE TABLE sale (
  id         INTEGER PRIMARY KEY,
  product_id INTEGER NOT NULL REFERENCES product,
  quantity   INTEGER NOT NULL
);

INSERT INTO product VALUES (1, 'lamp', 2400), (2, 'rope', 850), (3, 'helmet', 3900);
INSERT INTO sale VALUES (1, 1, 2), (2, 2, 10);

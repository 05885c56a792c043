# shellcheck shell=bash disable=SC2154
# Bulk: a million changes to one table, in transactions of 1,000 rows: 60% inserts, 30% updates, 10% deletes.

bulk_changes() {
  echo $((10000 * percent))
}

bulk_create() {
  sql "$1" <<'SQL'
CREATE TABLE sales (
  id bigint PRIMARY KEY, prod_id int, cust_id int, sold_at timestamptz, channel varchar(12),
  quantity int, amount numeric(12,2), discount float8, paid boolean, note text);
ALTER TABLE sales REPLICA IDENTITY FULL;
SQL
}

bulk_write() {
  sql "$1" <<SQL
DO \$\$ BEGIN
  FOR batch IN 0 .. 6 * $percent - 1 LOOP
    INSERT INTO sales
      SELECT id, id % 5000, id % 90001, timestamptz '2024-01-01' + id * interval '1.25 seconds',
             (ARRAY['web', 'shop', 'phone', 'partner'])[id % 4 + 1], id % 20 + 1, id % 100000 / 100.0,
             id % 40 / 100.0, false, md5(id::text)
      FROM generate_series(batch * 1000 + 1, batch * 1000 + 1000) id;
    COMMIT;
  END LOOP;
  FOR batch IN 0 .. 3 * $percent - 1 LOOP
    UPDATE sales SET quantity = quantity + 1, paid = true WHERE id BETWEEN batch * 1000 + 1 AND batch * 1000 + 1000;
    COMMIT;
  END LOOP;
  FOR batch IN 5 * $percent .. 6 * $percent - 1 LOOP
    DELETE FROM sales WHERE id BETWEEN batch * 1000 + 1 AND batch * 1000 + 1000;
    COMMIT;
  END LOOP;
END \$\$;
SQL
}

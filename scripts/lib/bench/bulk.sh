# shellcheck shell=bash disable=SC2154
# Bulk: a million changes to one table, in transactions of 1,000 rows: 60% inserts, 30% updates, 10% deletes.

create_sales='CREATE TABLE sales (
  id bigint PRIMARY KEY, prod_id int, cust_id int, sold_at timestamptz, channel varchar(12),
  quantity int, amount numeric(12,2), discount float8, paid boolean, note text)'

bulk_changes() {
  echo $((10000 * $1))
}

# sales_rows FIRST LAST: a query.
sales_rows() {
  echo "SELECT id, id % 5000, id % 90001, timestamptz '2024-01-01' + id * interval '1.25 seconds',
               (ARRAY['web', 'shop', 'phone', 'partner'])[id % 4 + 1], id % 20 + 1, id % 100000 / 100.0,
               id % 40 / 100.0, false, md5(id::text)
        FROM generate_series($1, $2) id"
}

# bulk_step(name, kind, batch) makes one transaction's changes; kinds 0 to 5 insert, 6 to 8 update and 9 deletes.
bulk_create() {
  sql "$1" <<SQL
$create_sales;
CREATE SCHEMA tools;
CREATE SEQUENCE tools.step MINVALUE 0;
CREATE FUNCTION tools.bulk_step(name text, kind bigint, batch bigint) RETURNS void LANGUAGE plpgsql AS \$\$ BEGIN
  EXECUTE CASE WHEN kind < 6 THEN 'INSERT INTO ' || name || \$q\$ $(sales_rows "\$1" "\$2") \$q\$
               WHEN kind < 9 THEN 'UPDATE ' || name || ' SET quantity = quantity + 1, paid = true WHERE id BETWEEN \$1 AND \$2'
               ELSE 'DELETE FROM ' || name || ' WHERE id BETWEEN \$1 AND \$2' END
  USING batch * 1000 + 1, batch * 1000 + 1000;
END \$\$;
SQL
}

# bulk_steps URL PERCENT TABLE: the table's name is an expression in `batch`.
bulk_steps() {
  sql "$1" <<SQL
DO \$\$ BEGIN
  FOR batch IN 0 .. 6 * $2 - 1 LOOP PERFORM tools.bulk_step($3, 0, batch); COMMIT; END LOOP;
  FOR batch IN 0 .. 3 * $2 - 1 LOOP PERFORM tools.bulk_step($3, 6, batch); COMMIT; END LOOP;
  FOR batch IN 5 * $2 .. 6 * $2 - 1 LOOP PERFORM tools.bulk_step($3, 9, batch); COMMIT; END LOOP;
END \$\$;
SQL
}

bulk_write() {
  bulk_steps "$1" "$2" "'sales'"
}

bulk_spread() {
  bulk_steps "$1" "$2" "'sales_' || batch % $3"
}

# Of every ten steps, six insert a batch, and four change those batches.
bulk_pace() {
  "$(postgres_program pgbench)" --no-vacuum --rate=5 --time="$2" --file=/dev/stdin "$1" >/dev/null <<'SQL'
SELECT tools.bulk_step('sales', step % 10, step / 10 * 6 + step % 10 % 6) FROM nextval('tools.step') step
SQL
}

bulk_on_sqlite() {
  local range='id BETWEEN ?1 * 1000 + 1 AND ?1 * 1000 + 1000' inserts updates deletes
  sqlite3 "$1" "PRAGMA journal_mode = WAL; $create_sales" >/dev/null
  "${@:3}"
  inserts=$($probe repeat "$1" $((6 * $2)) "
    WITH RECURSIVE n(id) AS (SELECT ?1 * 1000 + 1 UNION ALL SELECT id + 1 FROM n LIMIT 1000)
    INSERT INTO sales SELECT id, id % 5000, id % 90001, datetime(1704067200 + id, 'unixepoch'), 'web', id % 20 + 1,
                             id % 100000 / 100.0, id % 40 / 100.0, false, hex(randomblob(16)) FROM n")
  updates=$($probe repeat "$1" $((3 * $2)) "UPDATE sales SET quantity = quantity + 1, paid = true WHERE $range")
  deletes=$($probe repeat "$1" "$2" "DELETE FROM sales WHERE $range")
  echo $((inserts + updates + deletes))
}

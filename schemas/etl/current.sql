CREATE TEMP TABLE adit_events AS
WITH adit_window AS (SELECT * FROM adit_due),
{net}
SELECT * FROM adit_net;
ANALYZE adit_events;
DELETE FROM {kept} WHERE {all_if_truncated};
{remove}
{insert} {kept} ({columns})
SELECT {columns} FROM adit_events WHERE adit_sign > 0;

CREATE TEMPORARY TABLE adit_events AS
WITH adit_window AS (SELECT @adit_low AS low_scn, @adit_high AS high_scn),
{net}
SELECT * FROM adit_net;
DELETE FROM {kept} WHERE @adit_cut IS NOT NULL;
{remove}
INSERT INTO {kept} ({columns})
SELECT {columns} FROM adit_events WHERE adit_sign > 0;

CREATE TEMP TABLE adit_events AS
WITH adit_window AS (SELECT * FROM adit_due),
{rows},
{images},
-- A truncation takes back what its own commit did before it. adit_cut is the next commit that has one.
adit_live AS (
  SELECT * FROM (
    SELECT *,
      max(CASE adit_sign WHEN 0 THEN adit_seq ELSE 0 END)
        OVER (ORDER BY adit_scn DESC RANGE BETWEEN CURRENT ROW AND CURRENT ROW) AS adit_before,
      min(CASE adit_sign WHEN 0 THEN adit_scn END)
        OVER (ORDER BY adit_scn DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS adit_cut
    FROM adit_images
  ) placed
  WHERE adit_seq > adit_before
),
{cancel}{versions}
UPDATE {kept} SET to_scn = (SELECT truncated_scn FROM adit_due) WHERE {open} AND {all_if_truncated};
{insert} {kept} ({columns}, from_scn, to_scn)
SELECT {columns}, adit_scn, coalesce(adit_next, adit_cut) FROM adit_events WHERE adit_sign > 0;

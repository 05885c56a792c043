adit_check AS (
  SELECT {low} AS low_scn,
    {high} AS high_scn,
    CASE
      {problems}
    END AS problem
  FROM (SELECT 1 AS one) one
  LEFT JOIN {adit}position p ON p.pipeline = {pipeline}
  LEFT JOIN {adit}revisions r ON r.pipeline = p.pipeline AND r.revision = {revision}{consumer}
  LEFT JOIN {adit}flaws f
    ON (f.pipeline, f.source_schema, f.source_table) = (r.pipeline, r.source_schema, r.source_table)
    AND f.from_scn <= {high} AND (f.until_scn IS NULL OR f.until_scn > {high}){flaws}
  LIMIT 1
)

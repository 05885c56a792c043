-- Each change takes its old row away and adds its new one, so the source need not be read again.
SELECT product_id, sum(units) AS change_in_units_sold
FROM (SELECT new_product_id AS product_id, new_quantity AS units FROM sale WHERE operation IN ('I', 'U')
      UNION ALL
      SELECT old_product_id, -old_quantity FROM sale WHERE operation IN ('U', 'D'))
GROUP BY product_id;

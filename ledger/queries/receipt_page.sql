-- Without the `Z`, times with fractions of any length sort as text. Of the partial receipts that
-- this gives for `failed`, the caller keeps those in which a check failed.
SELECT rowid, id, payload_json
FROM standard_code_deliveries
WHERE +rowid <= ?3
  AND (?4 IS NULL OR source_workspace_id = ?4)
  AND (?5 IS NULL OR receipt_status = ?5 OR (?5 = 'failed' AND receipt_status = 'partial'))
  AND (?6 IS NULL OR rtrim(created_at, 'Z') >= rtrim(?6, 'Z'))
  AND (?7 IS NULL OR rtrim(created_at, 'Z') < rtrim(?7, 'Z'))
  AND {in_order}

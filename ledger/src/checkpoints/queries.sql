-- name: of_run
SELECT * FROM checkpoints WHERE id = ? AND run_id = ?;

-- name: target
SELECT checkpoints.*
FROM checkpoints
JOIN runs ON runs.id = run_id
WHERE checkpoints.id = ? AND (workspace_id = ? OR root_sha256 = ?);

-- name: by_id
SELECT * FROM checkpoints WHERE id = ?;

-- name: latest
SELECT * FROM checkpoints WHERE run_id = ? ORDER BY rowid DESC LIMIT 1;

-- name: link_object
INSERT INTO object_links SELECT ?1, ?2
WHERE NOT EXISTS (SELECT 1 FROM object_links WHERE sha256 = ?1 AND contents_sha256 = ?2);

-- name: timeline_checkpoints
SELECT * FROM checkpoints WHERE run_id = ? ORDER BY rowid;

-- name: timeline_restores
SELECT restores.*, checkpoint_id AS checkpoint_after_id
FROM restores
LEFT JOIN restore_endings ON restore_id = id
WHERE restores.run_id = ?
ORDER BY restores.rowid;

-- name: timeline_receipts
SELECT id, receipt_status, final_checkpoint_id, created_at
FROM standard_code_deliveries
WHERE run_id = ?
ORDER BY event_sequence;

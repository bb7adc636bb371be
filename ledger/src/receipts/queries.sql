-- name: tested_tree
SELECT tested_tree, obstacle FROM receipt_trees WHERE receipt_id = ?;

-- name: ledger_head
SELECT chain_sha256 FROM events ORDER BY position DESC LIMIT 1;

-- name: latest_in_workspace
SELECT receipt.run_id, receipt_status, final_checkpoint_id, obstacle
FROM latest_receipts AS receipt
JOIN runs ON runs.id = receipt.run_id
JOIN receipt_trees ON receipt_id = receipt.id
WHERE workspace_id = ?
ORDER BY root = ? DESC, receipt.created_at DESC
LIMIT 1;

-- name: files_written_by_last_jobs
SELECT file.value
FROM job_results, json_each(disturbed_json) AS file
WHERE job_id IN (SELECT id FROM jobs WHERE run_id = ? ORDER BY rowid DESC LIMIT 128);

-- name: passes_on_tree
-- A Workspace's passed receipts whose tested tree is this one, newest first. Different worktrees,
-- such as a sparse one and a whole one, can have one tree, so a later failure on it counts too.
-- Both joins start from `tested_trees`, so that only the receipts of this tree are read.
SELECT receipt.id, receipt.receipt_sha256, events.chain_sha256, EXISTS (
  SELECT 1 FROM tested_trees AS later
  CROSS JOIN runs ON runs.id = later.run_id
  CROSS JOIN receipt_jobs AS job ON job.receipt_id = later.receipt_id
  WHERE later.tested_tree = ?1 AND later.rowid > tree.rowid AND runs.workspace_id = ?2
    AND job.check_name IS NOT NULL AND job.conclusion <> 'stale'
    AND EXISTS (SELECT 1 FROM failed_jobs WHERE job_id = job.job_id)
) AS has_failed_since
FROM tested_trees AS tree
CROSS JOIN standard_code_deliveries AS receipt ON receipt.id = tree.receipt_id
CROSS JOIN events ON events.run_id = receipt.run_id AND events.sequence = receipt.event_sequence
WHERE tree.tested_tree = ?1 AND receipt.source_workspace_id = ?2 AND receipt.receipt_status = 'passed'
ORDER BY tree.rowid DESC
LIMIT 20;

-- name: last_position
SELECT coalesce(max(rowid), 0) FROM standard_code_deliveries;

-- name: position
SELECT rowid, run_id FROM standard_code_deliveries WHERE id = ?1 AND run_id = coalesce(?2, run_id);

-- name: receipt_page
-- Without the `Z`, times with fractions of any length sort as text. Of the partial receipts that
-- this gives for `failed`, the caller keeps those in which a check failed. The + keeps the planner
-- to the order that the blank asks for: by rowid, or by event within one Run.
SELECT rowid, id, payload_json
FROM standard_code_deliveries
WHERE +rowid <= ?3
  AND (?4 IS NULL OR source_workspace_id = ?4)
  AND (?5 IS NULL OR receipt_status = ?5 OR (?5 = 'failed' AND receipt_status = 'partial'))
  AND (?6 IS NULL OR rtrim(created_at, 'Z') >= rtrim(?6, 'Z'))
  AND (?7 IS NULL OR rtrim(created_at, 'Z') < rtrim(?7, 'Z'))
  AND {in_order};

-- name: receipt_state
-- The latest receipt that meets the condition, with its Run's present binding.
-- The joins start from the receipts, since the condition and the order are on them.
SELECT receipt.id, receipt.payload_json, {binding}, run.root
FROM standard_code_deliveries AS receipt
CROSS JOIN runs AS run ON run.id = receipt.run_id
CROSS JOIN run_bindings AS binding
  ON binding.run_id = run.id AND binding.number = (SELECT max(number) FROM run_bindings WHERE run_id = run.id)
WHERE {condition}
ORDER BY receipt.event_sequence DESC
LIMIT 1;

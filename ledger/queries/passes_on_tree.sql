-- A Workspace's passed receipts whose tested tree is this one, newest first. Different worktrees,
-- such as a sparse one and a whole one, can have one tree, so a later failure on it counts too.
SELECT receipt.id, receipt.receipt_sha256, events.chain_sha256, EXISTS (
  SELECT 1 FROM tested_trees AS later
  CROSS JOIN runs ON runs.id = later.run_id
  CROSS JOIN receipt_jobs AS job ON job.receipt_id = later.receipt_id
  WHERE later.tested_tree = ?1 AND later.rowid > tree.rowid AND runs.workspace_id = ?2
    AND job.check_name IS NOT NULL AND job.conclusion <> 'stale'
    AND (SELECT state FROM job_results WHERE job_id = job.job_id) IN ('failed', 'timed_out')
) AS has_failed_since
FROM tested_trees AS tree
CROSS JOIN standard_code_deliveries AS receipt ON receipt.id = tree.receipt_id
CROSS JOIN events ON events.run_id = receipt.run_id AND events.sequence = receipt.event_sequence
WHERE tree.tested_tree = ?1 AND receipt.source_workspace_id = ?2 AND receipt.receipt_status = 'passed'
ORDER BY tree.rowid DESC
LIMIT 20

-- Any client can read these views. They call no function of the extension and, since SQLite 3.40
-- refuses them under trusted_schema=OFF, none of SQLite's scalar JSON functions either.
--
-- They cannot see the worktree, so they show `receipt_status` and never a live `status`.
--
-- Here and in the guards, CROSS JOIN fixes the order of a join, and a unary + keeps an index from
-- being chosen. A ledger has no statistics, so the planner would otherwise guess.

-- The join starts from the Runs, so that it looks up one receipt for each and scans no others.
CREATE VIEW latest_receipts AS
SELECT receipt.*
FROM runs
CROSS JOIN standard_code_deliveries AS receipt
  ON receipt.run_id = runs.id
  AND receipt.event_sequence = (SELECT max(event_sequence) FROM standard_code_deliveries WHERE run_id = runs.id);

CREATE VIEW receipt_files AS
SELECT
  receipt.id AS receipt_id,
  receipt.run_id,
  receipt.receipt_status,
  (SELECT value FROM json_each(file.value, '$.path')) AS path,
  (SELECT value FROM json_each(file.value, '$.path_sha256')) AS path_sha256,
  (SELECT value FROM json_each(file.value, '$.tracked')) AS tracked,
  (SELECT value FROM json_each(file.value, '$.committed')) AS committed,
  (SELECT value FROM json_each(file.value, '$.index_changed')) AS index_changed,
  (SELECT value FROM json_each(file.value, '$.worktree_changed')) AS worktree_changed,
  (SELECT value FROM json_each(file.value, '$.untracked')) AS untracked,
  (SELECT value FROM json_each(file.value, '$.conflicted')) AS conflicted,
  (SELECT value FROM json_each(file.value, '$.path_redacted')) AS path_redacted,
  receipt.created_at
FROM standard_code_deliveries AS receipt, json_each(receipt.payload_json, '$.diff.files') AS file;

CREATE VIEW receipt_jobs AS
SELECT
  receipt.id AS receipt_id,
  receipt.run_id,
  receipt.receipt_status,
  job.id AS job_id,
  job.check_name,
  job.command,
  (SELECT value FROM json_each(cited.value, '$.conclusion')) AS conclusion,
  (SELECT value FROM json_each(cited.value, '$.reason_code')) AS reason_code,
  (SELECT value FROM json_each(cited.value, '$.exit_code')) AS exit_code,
  job.created_at AS started_at,
  (SELECT value FROM json_each(cited.value, '$.completed_at')) AS completed_at
FROM standard_code_deliveries AS receipt
CROSS JOIN json_each(receipt.payload_json, '$.verifications') AS cited
CROSS JOIN jobs AS job ON job.id = (SELECT value FROM json_each(cited.value, '$.job_id'));

CREATE VIEW run_events AS
SELECT run_id, sequence, type, source, subject_id, created_at, position, chain_sha256
FROM events
WHERE run_id IS NOT NULL;

CREATE VIEW receipt_trees AS
SELECT receipt.id AS receipt_id, tree.tested_tree, tree.obstacle
FROM standard_code_deliveries AS receipt
LEFT JOIN tested_trees AS tree ON tree.receipt_id = receipt.id;

-- Every policy that a Workspace has ever been under, or has accepted.
CREATE VIEW admitted_policies AS
SELECT workspace_id, policy_sha256 FROM policy_acceptances
UNION ALL
SELECT workspace_id, policy_sha256 FROM policy_adoptions;

-- Each Run, under its present rules.
CREATE VIEW run_states AS
SELECT
  runs.rowid AS run_number,
  runs.*,
  coalesce(ending.outcome, 'open') AS state,
  binding.number AS binding_number,
  binding.base_commit,
  binding.upstream_commit,
  binding.drydock_generation,
  binding.policy_sha256,
  policy.freshness,
  binding.permission_revision,
  binding.mutation_epoch,
  binding.backend,
  binding.backend_generation_sha256
FROM runs
CROSS JOIN run_bindings AS binding
  ON binding.run_id = runs.id
  AND binding.number = (SELECT max(number) FROM run_bindings WHERE run_id = runs.id)
CROSS JOIN policies AS policy ON policy.policy_sha256 = binding.policy_sha256
LEFT JOIN run_endings AS ending ON ending.run_id = runs.id;

-- Each job, with its result if it has ended.
CREATE VIEW job_states AS
SELECT
  jobs.rowid AS job_number,
  jobs.id,
  jobs.run_id,
  jobs.check_name,
  jobs.command,
  jobs.directory,
  jobs.spec_sha256,
  coalesce(result.state, 'running') AS state,
  result.exit_code,
  jobs.checkpoint_id AS checkpoint_before_id,
  result.checkpoint_id AS checkpoint_after_id,
  coalesce(result.disturbed_json, '[]') AS disturbed_json,
  coalesce(result.output_truncated, 0) AS output_truncated,
  result.stdout_sha256,
  result.stderr_sha256,
  jobs.created_at AS started_at,
  result.created_at AS completed_at,
  round((julianday(result.created_at) - julianday(jobs.created_at)) * 86400, 3) AS seconds,
  coalesce(result.tree_reaped, 0) AS tree_reaped
FROM jobs
LEFT JOIN job_results AS result ON result.job_id = jobs.id;

-- A trial is one check on one content in one Workspace, whatever the Run and whatever HEAD.
CREATE VIEW job_trials AS
SELECT jobs.id AS job_id, runs.workspace_id || ' ' || jobs.spec_sha256 || ' ' || checkpoints.manifest_sha256 AS trial
FROM jobs
JOIN runs ON runs.id = jobs.run_id
JOIN checkpoints ON checkpoints.id = jobs.checkpoint_id;

-- The jobs that failed. One whose end was not seen may have failed, and counts too.
CREATE VIEW failed_jobs AS
SELECT rowid AS result_row, job_id, trial, state IN ('failed', 'timed_out') AS was_seen
FROM job_results
WHERE state IN ('failed', 'timed_out', 'killed', 'interrupted');

-- Each pass, with each later failure of the same trial.
-- The join starts from the pass, since callers ask about one job.
CREATE VIEW supersessions AS
SELECT pass.job_id, failure.job_id AS failed_job_id, failure.result_row AS failure_row, failure.was_seen
FROM job_results AS pass
CROSS JOIN failed_jobs AS failure ON failure.trial = pass.trial AND failure.result_row > pass.rowid
WHERE pass.state = 'completed';

-- The jobs that ran under their Run's present rules, by the revision that they started on.
-- Under a policy with checks, only the jobs of those checks.
-- The joins start from the checkpoints, since callers ask about one revision.
CREATE VIEW citable_jobs AS
SELECT jobs.rowid AS job_number, jobs.id, checkpoints.run_id, jobs.check_name, jobs.spec_sha256, checkpoints.revision_sha256
FROM checkpoints
CROSS JOIN run_states AS run ON run.id = checkpoints.run_id
CROSS JOIN jobs ON jobs.checkpoint_id = checkpoints.id
CROSS JOIN run_bindings AS binding ON binding.run_id = jobs.run_id AND binding.number = jobs.binding_number
WHERE (binding.permission_revision, binding.mutation_epoch, binding.backend_generation_sha256)
    = (run.permission_revision, run.mutation_epoch, run.backend_generation_sha256)
  AND (jobs.check_name IS NOT NULL OR NOT EXISTS (SELECT 1 FROM policy_checks WHERE policy_sha256 = run.policy_sha256));

-- The checkpoints that pruning leaves: all of an open Run's, and those that a receipt or a restore
-- promises.
CREATE VIEW kept_checkpoints AS
SELECT id, run_id, contents_sha256
FROM checkpoints
WHERE NOT EXISTS (SELECT 1 FROM run_endings WHERE run_id = checkpoints.run_id)
  OR (
    NOT EXISTS (SELECT 1 FROM prunings WHERE run_id = checkpoints.run_id)
    AND (
      EXISTS (SELECT 1 FROM standard_code_deliveries WHERE final_checkpoint_id = checkpoints.id)
      OR EXISTS (SELECT 1 FROM restores WHERE from_checkpoint_id = checkpoints.id))
  );

CREATE VIEW needed_objects AS
SELECT contents_sha256 AS sha256, run_id FROM kept_checkpoints
UNION ALL
SELECT sha256, run_id FROM object_links JOIN kept_checkpoints USING (contents_sha256)
UNION ALL
SELECT stdout_sha256, run_id FROM job_results
WHERE stdout_sha256 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM run_endings WHERE run_id = job_results.run_id)
UNION ALL
SELECT stderr_sha256, run_id FROM job_results
WHERE stderr_sha256 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM run_endings WHERE run_id = job_results.run_id)
UNION ALL
SELECT evidence_sha256, attempt_id FROM attempt_steps WHERE evidence_sha256 IS NOT NULL;

-- One with no result is `reserved` until its write is sent, and `uncertain` from then on.
CREATE VIEW attempt_states AS
SELECT
  attempts.rowid AS attempt_number, attempts.*,
  CASE coalesce(last.step, 'preflight')
    WHEN 'preflight' THEN 'reserved' WHEN 'sent' THEN 'uncertain' WHEN 'readback' THEN 'uncertain' ELSE last.step
  END AS result,
  last.reason, last.url
FROM attempts
LEFT JOIN attempt_steps AS last
  ON last.attempt_id = attempts.id AND last.number = (SELECT max(number) FROM attempt_steps WHERE attempt_id = attempts.id);

-- `pending`, `approved` while its latest approval is unspent, and then its latest attempt's result.
CREATE VIEW intent_states AS
SELECT intents.rowid AS intent_number, intents.*, coalesce(
  (SELECT result FROM attempt_states WHERE intent_sha256 = intents.intent_sha256 AND result IN ('reserved', 'uncertain')),
  (SELECT coalesce((SELECT result FROM attempt_states WHERE approval_id = approvals.id), 'approved')
    FROM approvals WHERE intent_sha256 = intents.intent_sha256 ORDER BY rowid DESC LIMIT 1),
  'pending') AS state
FROM intents;

CREATE VIEW current_leases AS
SELECT * FROM leases WHERE rowid IN (SELECT max(rowid) FROM leases GROUP BY forge_repository, branch, issue, root);

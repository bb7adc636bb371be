-- Generated from formats/ and schema/, which have the comments. Do not edit it.

CREATE TABLE events (
  position INTEGER PRIMARY KEY,
  run_id TEXT,
  sequence INTEGER,
  type TEXT NOT NULL,
  source TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  fact_row INTEGER NOT NULL,
  fact_sha256 TEXT NOT NULL,
  created_at TEXT NOT NULL,
  chain_sha256 TEXT NOT NULL,
  UNIQUE (run_id, sequence),
  UNIQUE (type, fact_row)
) STRICT;

CREATE TABLE ledger_formats (
  version INTEGER NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (version)
) STRICT;

CREATE TABLE policy_checks (
  policy_sha256 TEXT NOT NULL,
  name TEXT NOT NULL,
  spec_sha256 TEXT NOT NULL,
  command TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (policy_sha256, name)
) STRICT;

CREATE TABLE policies (
  policy_sha256 TEXT NOT NULL,
  freshness TEXT NOT NULL CHECK (freshness IN ('revision', 'content')),
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (policy_sha256)
) STRICT;

CREATE TABLE policy_acceptances (
  workspace_id TEXT NOT NULL,
  policy_sha256 TEXT NOT NULL,
  basis TEXT NOT NULL CHECK (basis IN ('first', 'upstream', 'terminal', 'token')),
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (workspace_id, policy_sha256)
) STRICT;

CREATE TABLE runs (
  id TEXT NOT NULL,
  mission_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  workspace_id TEXT NOT NULL,
  drydock_workspace_id TEXT NOT NULL,
  drydock_id TEXT NOT NULL,
  root TEXT NOT NULL,
  root_sha256 TEXT NOT NULL,
  drydock_branch TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id),
  UNIQUE (drydock_workspace_id)
) STRICT;

CREATE TABLE run_bindings (
  run_id TEXT NOT NULL,
  number INTEGER NOT NULL CHECK (number >= 1),
  base_commit TEXT NOT NULL,
  upstream_commit TEXT,
  drydock_generation INTEGER NOT NULL DEFAULT 1 CHECK (drydock_generation >= 1),
  policy_sha256 TEXT NOT NULL,
  permission_revision INTEGER NOT NULL DEFAULT 1 CHECK (permission_revision >= 1),
  mutation_epoch INTEGER NOT NULL DEFAULT 0 CHECK (mutation_epoch >= 0),
  preset_sha256 TEXT NOT NULL,
  backend TEXT NOT NULL,
  backend_generation_sha256 TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (run_id, number)
) STRICT;

CREATE TABLE checkpoints (
  id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  base_commit TEXT NOT NULL,
  head_commit TEXT NOT NULL,
  manifest_sha256 TEXT NOT NULL,
  index_sha256 TEXT NOT NULL,
  root_path_sha256 TEXT NOT NULL,
  branch_sha256 TEXT NOT NULL,
  revision_sha256 TEXT NOT NULL,
  contents_sha256 TEXT NOT NULL,
  gaps_json TEXT NOT NULL DEFAULT '[]',
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE jobs (
  id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  binding_number INTEGER NOT NULL,
  checkpoint_id TEXT NOT NULL,
  check_name TEXT,
  command TEXT NOT NULL,
  directory TEXT NOT NULL DEFAULT '.',
  spec_sha256 TEXT NOT NULL,
  executable_sha256 TEXT NOT NULL,
  environment_sha256 TEXT NOT NULL,
  retry_count INTEGER NOT NULL DEFAULT 0,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id),
  UNIQUE (run_id, spec_sha256, retry_count)
) STRICT;

CREATE TABLE job_results (
  job_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('completed', 'failed', 'timed_out', 'cancelled', 'killed', 'interrupted')),
  exit_code INTEGER CHECK (state <> 'completed' OR exit_code IS 0),
  tree_reaped INTEGER NOT NULL CHECK (tree_reaped IN (0, 1)),
  checkpoint_id TEXT NOT NULL,
  disturbed_json TEXT NOT NULL DEFAULT '[]',
  trial TEXT NOT NULL,
  output_truncated INTEGER NOT NULL DEFAULT 0 CHECK (output_truncated IN (0, 1)),
  stdout_sha256 TEXT,
  stdout_stored_bytes INTEGER NOT NULL DEFAULT 0,
  stdout_observed_bytes INTEGER NOT NULL DEFAULT 0 CHECK (stdout_observed_bytes >= 0),
  stdout_redacted INTEGER NOT NULL DEFAULT 0 CHECK (stdout_redacted IN (0, 1)),
  stderr_sha256 TEXT,
  stderr_stored_bytes INTEGER NOT NULL DEFAULT 0,
  stderr_observed_bytes INTEGER NOT NULL DEFAULT 0 CHECK (stderr_observed_bytes >= 0),
  stderr_redacted INTEGER NOT NULL DEFAULT 0 CHECK (stderr_redacted IN (0, 1)),
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (job_id)
) STRICT;

CREATE TABLE standard_code_deliveries (
  id TEXT NOT NULL,
  operation_key_digest TEXT NOT NULL,
  request_fingerprint TEXT NOT NULL,
  protocol_version TEXT NOT NULL,
  run_id TEXT NOT NULL,
  mission_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  source_workspace_id TEXT NOT NULL,
  drydock_workspace_id TEXT NOT NULL,
  drydock_id TEXT NOT NULL,
  drydock_generation INTEGER NOT NULL,
  receipt_status TEXT NOT NULL,
  final_checkpoint_id TEXT NOT NULL,
  revision_sha256 TEXT NOT NULL,
  diff_sha256 TEXT NOT NULL,
  receipt_sha256 TEXT NOT NULL,
  payload_json TEXT NOT NULL,
  event_sequence INTEGER NOT NULL,
  created_at TEXT NOT NULL,
  UNIQUE (id),
  UNIQUE (run_id, event_sequence)
) STRICT;

CREATE TABLE tested_trees (
  receipt_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  tested_tree TEXT,
  obstacle TEXT,
  created_at TEXT NOT NULL
) STRICT;

CREATE TABLE restores (
  id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (kind IN ('undo', 'redo', 'rewind')),
  from_checkpoint_id TEXT NOT NULL,
  to_checkpoint_id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE restore_endings (
  restore_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  checkpoint_id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (restore_id)
) STRICT;

CREATE TABLE run_endings (
  run_id TEXT NOT NULL,
  outcome TEXT NOT NULL CHECK (outcome IN ('completed', 'abandoned')),
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (run_id)
) STRICT;

CREATE TABLE prunings (
  id TEXT NOT NULL,
  run_id TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE tokens (
  id TEXT NOT NULL,
  scope TEXT NOT NULL CHECK (scope IN ('read', 'control', 'approve')),
  only_run_id TEXT,
  label TEXT,
  expires_at TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE token_revocations (
  token_id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (token_id)
) STRICT;

CREATE TABLE intents (
  intent_sha256 TEXT NOT NULL,
  operation TEXT NOT NULL,
  forge_repository TEXT NOT NULL,
  branch TEXT NOT NULL,
  issue INTEGER NOT NULL,
  intent_json TEXT NOT NULL,
  scope_json TEXT NOT NULL,
  snapshot_json TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (intent_sha256)
) STRICT;

CREATE TABLE leases (
  id TEXT NOT NULL,
  forge_repository TEXT NOT NULL,
  branch TEXT NOT NULL,
  issue INTEGER NOT NULL,
  root TEXT NOT NULL,
  intents_json TEXT NOT NULL,
  expires_at TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE approvals (
  id TEXT NOT NULL,
  intent_sha256 TEXT NOT NULL,
  token_id TEXT,
  correction INTEGER NOT NULL DEFAULT 0 CHECK (correction IN (0, 1)),
  ordinary_patch INTEGER NOT NULL DEFAULT 0 CHECK (ordinary_patch IN (0, 1)),
  timeline_profile TEXT NOT NULL DEFAULT 'strict' CHECK (timeline_profile IN ('strict', 'observed-comment-ref-neutralization')),
  provider_version TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE attempts (
  id TEXT NOT NULL,
  intent_sha256 TEXT NOT NULL,
  approval_id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id),
  UNIQUE (approval_id)
) STRICT;

CREATE TABLE attempt_steps (
  attempt_id TEXT NOT NULL,
  number INTEGER NOT NULL,
  step TEXT NOT NULL CHECK (step IN ('preflight', 'sent', 'readback', 'verified', 'reused', 'rejected', 'uncertain', 'failed')),
  reason TEXT,
  url TEXT,
  evidence_sha256 TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (attempt_id, number)
) STRICT;

CREATE TABLE objects (
  sha256 TEXT NOT NULL,
  size INTEGER NOT NULL,
  content BLOB NOT NULL,
  UNIQUE (sha256)
) STRICT;

CREATE TABLE object_links (
  sha256 TEXT NOT NULL,
  contents_sha256 TEXT NOT NULL,
  UNIQUE (sha256, contents_sha256)
) STRICT;

CREATE TABLE schema_versions (
  version INTEGER NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  inventory_json TEXT NOT NULL,
  UNIQUE (version)
) STRICT;

CREATE TABLE ledger_identity (
  id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE run_origins (
  run_id TEXT NOT NULL,
  root_commit TEXT,
  branch TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (run_id)
) STRICT;

CREATE TABLE policy_adoptions (
  id TEXT NOT NULL,
  workspace_id TEXT NOT NULL,
  root TEXT,
  is_linked INTEGER NOT NULL,
  branch TEXT,
  followed_branch TEXT,
  in_force_sha256 TEXT,
  policy_sha256 TEXT NOT NULL,
  basis TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE consents (
  subject_id TEXT NOT NULL,
  account TEXT,
  token_id TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (subject_id)
) STRICT;

CREATE INDEX runs_by_root ON runs (root);

CREATE INDEX runs_by_workspace ON runs (workspace_id);

CREATE INDEX adoptions_by_root ON policy_adoptions (workspace_id, root);

CREATE INDEX adoptions_by_kind_of_worktree ON policy_adoptions (workspace_id, is_linked);

CREATE INDEX adoptions_by_policy ON policy_adoptions (workspace_id, policy_sha256, basis);

CREATE INDEX checkpoints_by_run ON checkpoints (run_id);

CREATE INDEX checkpoints_by_revision ON checkpoints (revision_sha256, run_id);

CREATE INDEX checkpoints_by_manifest ON checkpoints (manifest_sha256);

CREATE INDEX checkpoints_by_contents ON checkpoints (contents_sha256);

CREATE INDEX restores_by_checkpoint ON restores (from_checkpoint_id);

CREATE INDEX jobs_by_checkpoint ON jobs (checkpoint_id);

CREATE INDEX jobs_by_spec ON jobs (spec_sha256);

CREATE INDEX job_failures ON job_results (trial) WHERE state IN ('failed', 'timed_out', 'killed', 'interrupted');

CREATE INDEX job_results_by_stdout ON job_results (stdout_sha256) WHERE stdout_sha256 IS NOT NULL;

CREATE INDEX job_results_by_stderr ON job_results (stderr_sha256) WHERE stderr_sha256 IS NOT NULL;

CREATE INDEX receipts_by_checkpoint ON standard_code_deliveries (final_checkpoint_id);

CREATE INDEX receipts_by_time ON standard_code_deliveries (created_at, receipt_status);

CREATE INDEX receipts_by_tested_tree ON tested_trees (tested_tree) WHERE tested_tree IS NOT NULL;

CREATE UNIQUE INDEX tested_trees_by_receipt ON tested_trees (receipt_id);

CREATE INDEX approvals_by_intent ON approvals (intent_sha256);

CREATE INDEX attempts_by_intent ON attempts (intent_sha256);

CREATE INDEX attempt_steps_by_evidence ON attempt_steps (evidence_sha256) WHERE evidence_sha256 IS NOT NULL;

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

CREATE VIEW admitted_policies AS
SELECT workspace_id, policy_sha256 FROM policy_acceptances
UNION ALL
SELECT workspace_id, policy_sha256 FROM policy_adoptions;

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

CREATE VIEW job_trials AS
SELECT jobs.id AS job_id, runs.workspace_id || ' ' || jobs.spec_sha256 || ' ' || checkpoints.manifest_sha256 AS trial
FROM jobs
JOIN runs ON runs.id = jobs.run_id
JOIN checkpoints ON checkpoints.id = jobs.checkpoint_id;

CREATE VIEW failed_jobs AS
SELECT rowid AS result_row, job_id, trial, state IN ('failed', 'timed_out') AS was_seen
FROM job_results
WHERE state IN ('failed', 'timed_out', 'killed', 'interrupted');

CREATE VIEW supersessions AS
SELECT pass.job_id, failure.job_id AS failed_job_id, failure.result_row AS failure_row, failure.was_seen
FROM job_results AS pass
CROSS JOIN failed_jobs AS failure ON failure.trial = pass.trial AND failure.result_row > pass.rowid
WHERE pass.state = 'completed';

CREATE VIEW citable_jobs AS
SELECT jobs.rowid AS job_number, jobs.id, checkpoints.run_id, jobs.check_name, jobs.spec_sha256, checkpoints.revision_sha256
FROM checkpoints
CROSS JOIN run_states AS run ON run.id = checkpoints.run_id
CROSS JOIN jobs ON jobs.checkpoint_id = checkpoints.id
CROSS JOIN run_bindings AS binding ON binding.run_id = jobs.run_id AND binding.number = jobs.binding_number
WHERE (binding.permission_revision, binding.mutation_epoch, binding.backend_generation_sha256)
    = (run.permission_revision, run.mutation_epoch, run.backend_generation_sha256)
  AND (jobs.check_name IS NOT NULL OR NOT EXISTS (SELECT 1 FROM policy_checks WHERE policy_sha256 = run.policy_sha256));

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

CREATE VIEW intent_states AS
SELECT intents.rowid AS intent_number, intents.*, coalesce(
  (SELECT result FROM attempt_states WHERE intent_sha256 = intents.intent_sha256 AND result IN ('reserved', 'uncertain')),
  (SELECT coalesce((SELECT result FROM attempt_states WHERE approval_id = approvals.id), 'approved')
    FROM approvals WHERE intent_sha256 = intents.intent_sha256 ORDER BY rowid DESC LIMIT 1),
  'pending') AS state
FROM intents;

CREATE VIEW current_leases AS
SELECT * FROM leases WHERE rowid IN (SELECT max(rowid) FROM leases GROUP BY forge_repository, branch, issue, root);

CREATE VIEW new_events (run_id, type, source, subject_id, fact_row, fact_sha256, created_at) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE TRIGGER new_events_chain INSTEAD OF INSERT ON new_events BEGIN
  INSERT INTO events (run_id, sequence, type, source, subject_id, fact_row, fact_sha256, created_at, chain_sha256)
  VALUES (
    NEW.run_id,
    iif(NEW.run_id IS NULL, NULL, coalesce((SELECT max(sequence) FROM events WHERE run_id = NEW.run_id), 0) + 1),
    NEW.type, NEW.source, NEW.subject_id, NEW.fact_row, NEW.fact_sha256, NEW.created_at,
    stillgreen_chain((SELECT chain_sha256 FROM events ORDER BY position DESC LIMIT 1), NEW.type, NEW.fact_sha256));
END;

CREATE TRIGGER events_guard BEFORE INSERT ON events BEGIN
  SELECT RAISE(ABORT, 'events: only the ledger appends an event, for the row that was just stored')
  WHERE NEW.fact_row IS NULL OR NEW.fact_row IS NOT CASE NEW.type 
    WHEN 'ledger.formatted' THEN (SELECT max(rowid) FROM ledger_formats)
    WHEN 'policy.check_defined' THEN (SELECT max(rowid) FROM policy_checks)
    WHEN 'policy.defined' THEN (SELECT max(rowid) FROM policies)
    WHEN 'policy.accepted' THEN (SELECT max(rowid) FROM policy_acceptances)
    WHEN 'run.started' THEN (SELECT max(rowid) FROM runs)
    WHEN 'run.bound' THEN (SELECT max(rowid) FROM run_bindings)
    WHEN 'checkpoint.created' THEN (SELECT max(rowid) FROM checkpoints)
    WHEN 'job.started' THEN (SELECT max(rowid) FROM jobs)
    WHEN 'job.ended' THEN (SELECT max(rowid) FROM job_results)
    WHEN 'standard_code.delivery_recorded' THEN (SELECT max(rowid) FROM standard_code_deliveries)
    WHEN 'standard_code.tree_noted' THEN (SELECT max(rowid) FROM tested_trees)
    WHEN 'restore.started' THEN (SELECT max(rowid) FROM restores)
    WHEN 'restore.ended' THEN (SELECT max(rowid) FROM restore_endings)
    WHEN 'run.ended' THEN (SELECT max(rowid) FROM run_endings)
    WHEN 'ledger.pruned' THEN (SELECT max(rowid) FROM prunings)
    WHEN 'token.created' THEN (SELECT max(rowid) FROM tokens)
    WHEN 'token.revoked' THEN (SELECT max(rowid) FROM token_revocations)
    WHEN 'publication.planned' THEN (SELECT max(rowid) FROM intents)
    WHEN 'publication.leased' THEN (SELECT max(rowid) FROM leases)
    WHEN 'publication.approved' THEN (SELECT max(rowid) FROM approvals)
    WHEN 'publication.reserved' THEN (SELECT max(rowid) FROM attempts)
    WHEN 'publication.stepped' THEN (SELECT max(rowid) FROM attempt_steps)
    WHEN 'schema_versions.added' THEN (SELECT max(rowid) FROM schema_versions)
    WHEN 'ledger_identity.added' THEN (SELECT max(rowid) FROM ledger_identity)
    WHEN 'run_origins.added' THEN (SELECT max(rowid) FROM run_origins)
    WHEN 'policy_adoptions.added' THEN (SELECT max(rowid) FROM policy_adoptions)
    WHEN 'consents.added' THEN (SELECT max(rowid) FROM consents) END;
  SELECT stillgreen_require('rowid', coalesce(max(fact_row), 0) + 1, NEW.fact_row) FROM events WHERE type = NEW.type;
END;

CREATE TRIGGER policy_checks_guard BEFORE INSERT ON policy_checks BEGIN
  SELECT RAISE(ABORT, 'policy_checks: the policy is stored already, so its checks are fixed')
  FROM policies WHERE policy_sha256 = NEW.policy_sha256;
END;

CREATE TRIGGER policy_acceptances_guard BEFORE INSERT ON policy_acceptances BEGIN
  SELECT stillgreen_refuse('policy_acceptances.policy_sha256', 'a stored policy', NEW.policy_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM policies WHERE policy_sha256 = NEW.policy_sha256);
  SELECT stillgreen_refuse('policy_acceptances.basis', 'another, since the Workspace has a policy', NEW.basis)
  FROM policy_acceptances WHERE workspace_id = NEW.workspace_id AND NEW.basis = 'first';
END;

CREATE TRIGGER policy_adoptions_guard BEFORE INSERT ON policy_adoptions BEGIN
  SELECT stillgreen_refuse('policy_adoptions.policy_sha256', 'a stored policy', NEW.policy_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM policies WHERE policy_sha256 = NEW.policy_sha256);
  SELECT stillgreen_refuse('policy_adoptions.basis', 'in_force, accepted or target', NEW.basis)
  WHERE NEW.basis NOT IN ('in_force', 'accepted', 'target');
END;

CREATE TRIGGER consents_guard BEFORE INSERT ON consents BEGIN
  SELECT stillgreen_refuse('consents.subject_id', 'an adoption, an approval or a token', NEW.subject_id)
  WHERE NOT EXISTS (SELECT 1 FROM policy_adoptions WHERE id = NEW.subject_id)
    AND NOT EXISTS (SELECT 1 FROM approvals WHERE id = NEW.subject_id)
    AND NOT EXISTS (SELECT 1 FROM tokens WHERE id = NEW.subject_id);
  SELECT RAISE(ABORT, 'consents: expected either an account or a token_id')
  WHERE (NEW.account IS NULL) = (NEW.token_id IS NULL);
  SELECT stillgreen_require('consents.token_id: its scope', 'approve', (
    SELECT scope FROM tokens WHERE id = NEW.token_id AND id NOT IN (SELECT token_id FROM token_revocations)))
  WHERE NEW.token_id IS NOT NULL;
END;

CREATE TRIGGER ledger_identity_guard BEFORE INSERT ON ledger_identity BEGIN
  SELECT RAISE(ABORT, 'ledger_identity: the ledger has its id already') FROM ledger_identity;
END;

CREATE TRIGGER run_origins_guard BEFORE INSERT ON run_origins BEGIN
  SELECT stillgreen_refuse('run_origins.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
END;

CREATE TRIGGER run_bindings_guard BEFORE INSERT ON run_bindings BEGIN
  SELECT stillgreen_refuse('run_bindings.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
  SELECT stillgreen_require('run_bindings.number', coalesce(max(number), 0) + 1, NEW.number)
  FROM run_bindings WHERE run_id = NEW.run_id;
  SELECT stillgreen_refuse('run_bindings.policy_sha256', 'a policy that the Workspace has accepted', NEW.policy_sha256)
  FROM runs
  WHERE id = NEW.run_id
    AND NEW.policy_sha256 IS NOT (SELECT policy_sha256 FROM run_states WHERE id = NEW.run_id)
    AND NOT EXISTS (SELECT 1 FROM admitted_policies WHERE workspace_id = runs.workspace_id AND policy_sha256 = NEW.policy_sha256)
    AND (
      EXISTS (SELECT 1 FROM admitted_policies WHERE workspace_id = runs.workspace_id)
      OR EXISTS (SELECT 1 FROM policy_checks WHERE policy_sha256 = NEW.policy_sha256)
      OR NOT EXISTS (SELECT 1 FROM policies WHERE policy_sha256 = NEW.policy_sha256));
  SELECT
    stillgreen_require('run_bindings.drydock_generation', drydock_generation + (base_commit <> NEW.base_commit), NEW.drydock_generation),
    stillgreen_require('run_bindings.permission_revision', permission_revision + (policy_sha256 <> NEW.policy_sha256), NEW.permission_revision),
    stillgreen_require('run_bindings.mutation_epoch', max(mutation_epoch, NEW.mutation_epoch), NEW.mutation_epoch)
  FROM run_states WHERE id = NEW.run_id;
END;

CREATE TRIGGER checkpoints_guard BEFORE INSERT ON checkpoints BEGIN
  SELECT stillgreen_refuse('checkpoints.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
  SELECT stillgreen_refuse('checkpoints.contents_sha256', 'a stored object', NEW.contents_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM objects WHERE sha256 = NEW.contents_sha256);
  SELECT stillgreen_require('checkpoints.base_commit', (SELECT base_commit FROM run_states WHERE id = NEW.run_id), NEW.base_commit);
  SELECT stillgreen_require(
    'checkpoints.revision_sha256',
    stillgreen_revision(freshness, NEW.manifest_sha256, NEW.index_sha256, root_sha256, NEW.root_path_sha256, NEW.head_commit, NEW.branch_sha256),
    NEW.revision_sha256)
  FROM run_states WHERE id = NEW.run_id;
END;

CREATE TRIGGER run_endings_guard BEFORE INSERT ON run_endings BEGIN
  SELECT stillgreen_refuse('run_endings.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
  SELECT stillgreen_require('completing a Run: its latest receipt', 'passed', (SELECT receipt_status FROM latest_receipts WHERE run_id = NEW.run_id))
  WHERE NEW.outcome = 'completed';
  SELECT
    stillgreen_require('completing a Run: drift since its receipt', NULL, stillgreen_drift(receipt.payload_json, stillgreen_json(
  'run_id', run.id,
  'mission_id', run.mission_id,
  'session_id', run.session_id,
  'source_workspace_id', run.workspace_id,
  'drydock_workspace_id', run.drydock_workspace_id,
  'drydock_id', run.drydock_id,
  'drydock_generation', binding.drydock_generation,
  'preset_operation_sha256', binding.preset_sha256,
  'permission_snapshot_id', 'policy-' || substr(binding.policy_sha256, 1, 32),
  'permission_revision', binding.permission_revision,
  'backend', binding.backend,
  'backend_generation_sha256', binding.backend_generation_sha256,
  'capability_generation_sha256', binding.policy_sha256,
  'supervisor_mutation_epoch', binding.mutation_epoch))),
    stillgreen_require('completing a Run: the revision of its latest checkpoint', receipt.revision_sha256, (
      SELECT revision_sha256 FROM checkpoints WHERE run_id = run.id ORDER BY rowid DESC LIMIT 1)),
    stillgreen_require('completing a Run: a later failure of a check that passed', NULL, (
      SELECT failed_job_id FROM receipt_jobs CROSS JOIN supersessions USING (job_id) WHERE receipt_id = receipt.id))
  FROM runs AS run
  JOIN latest_receipts AS receipt ON receipt.run_id = run.id
  JOIN run_bindings AS binding ON binding.run_id = run.id
    AND binding.number = (SELECT max(number) FROM run_bindings WHERE run_id = run.id)
  WHERE run.id = NEW.run_id AND NEW.outcome = 'completed';
END;

CREATE TRIGGER tokens_guard BEFORE INSERT ON tokens BEGIN
  SELECT stillgreen_refuse('tokens.only_run_id', 'a Run', NEW.only_run_id)
  WHERE NEW.only_run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.only_run_id);
END;

CREATE TRIGGER token_revocations_guard BEFORE INSERT ON token_revocations BEGIN
  SELECT stillgreen_refuse('token_revocations.token_id', 'a token', NEW.token_id)
  WHERE NOT EXISTS (SELECT 1 FROM tokens WHERE id = NEW.token_id);
END;

CREATE TRIGGER jobs_guard BEFORE INSERT ON jobs BEGIN
  SELECT stillgreen_refuse('jobs.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
  SELECT
    stillgreen_require('jobs.binding_number', (SELECT max(number) FROM run_bindings WHERE run_id = NEW.run_id), NEW.binding_number),
    stillgreen_require('jobs.checkpoint_id: its Run', NEW.run_id, (SELECT run_id FROM checkpoints WHERE id = NEW.checkpoint_id)),
    stillgreen_require('jobs.retry_count', (
      SELECT coalesce(max(retry_count) + 1, 0) FROM jobs WHERE run_id = NEW.run_id AND spec_sha256 = NEW.spec_sha256), NEW.retry_count);
  SELECT stillgreen_refuse('jobs.check_name', 'a check of the policy, with its spec_sha256', NEW.check_name)
  FROM run_states AS run
  WHERE id = NEW.run_id AND NEW.check_name IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM policy_checks
    WHERE policy_sha256 = run.policy_sha256 AND name = NEW.check_name AND spec_sha256 = NEW.spec_sha256);
END;

CREATE TRIGGER job_results_guard BEFORE INSERT ON job_results BEGIN
  SELECT
    stillgreen_require('job_results.job_id: its Run', NEW.run_id, (SELECT run_id FROM jobs WHERE id = NEW.job_id)),
    stillgreen_require('job_results.checkpoint_id: its Run', NEW.run_id, (SELECT run_id FROM checkpoints WHERE id = NEW.checkpoint_id)),
    stillgreen_require('job_results.trial', (SELECT trial FROM job_trials WHERE job_id = NEW.job_id), NEW.trial),
    stillgreen_require('job_results.stdout_stored_bytes, by the stored object',
      iif(NEW.stdout_sha256 IS NULL, 0, (SELECT size FROM objects WHERE sha256 = NEW.stdout_sha256)), NEW.stdout_stored_bytes),
    stillgreen_require('job_results.stderr_stored_bytes, by the stored object',
      iif(NEW.stderr_sha256 IS NULL, 0, (SELECT size FROM objects WHERE sha256 = NEW.stderr_sha256)), NEW.stderr_stored_bytes);
END;

CREATE VIEW delivery_drafts (
  run_id, operation_key, checkpoint_id, diff_json,
  job_ids_json, declaration, uncovered_json, tested_tree, obstacle, created_at
) AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE TRIGGER delivery_drafts_seal INSTEAD OF INSERT ON delivery_drafts BEGIN
  INSERT INTO new_receipts VALUES (
    stillgreen_seal(
      (SELECT stillgreen_json(
  'binding:json', stillgreen_json(
  'run_id', run.id,
  'mission_id', run.mission_id,
  'session_id', run.session_id,
  'source_workspace_id', run.workspace_id,
  'drydock_workspace_id', run.drydock_workspace_id,
  'drydock_id', run.drydock_id,
  'drydock_generation', binding.drydock_generation,
  'preset_operation_sha256', binding.preset_sha256,
  'permission_snapshot_id', 'policy-' || substr(binding.policy_sha256, 1, 32),
  'permission_revision', binding.permission_revision,
  'backend', binding.backend,
  'backend_generation_sha256', binding.backend_generation_sha256,
  'capability_generation_sha256', binding.policy_sha256,
  'supervisor_mutation_epoch', binding.mutation_epoch),
  'base_commit', binding.base_commit,
  'freshness', (SELECT freshness FROM policies WHERE policy_sha256 = binding.policy_sha256),
  'checks:list', (
    SELECT group_concat(stillgreen_json('name', name, 'spec_sha256', spec_sha256))
    FROM policy_checks WHERE policy_sha256 = binding.policy_sha256),
  'checkpoint:json', (
    SELECT stillgreen_json(
      'id', id,
      'manifest_sha256', manifest_sha256,
      'index_sha256', index_sha256,
      'root_fingerprint', run.root_sha256,
      'root_path_sha256', root_path_sha256,
      'head_commit', head_commit,
      'branch_sha256', branch_sha256,
      'revision_sha256', revision_sha256,
      'recovery_level', iif(gaps_json = '[]', 'complete', 'partial'),
      'incomplete_reason_sha256:json', gaps_json,
      'created_at', created_at)
    FROM checkpoints WHERE id = NEW.checkpoint_id AND run_id = run.id AND base_commit = binding.base_commit),
  'jobs:list', (
    SELECT group_concat(stillgreen_json(
      'id', job.id,
      'check_name', job.check_name,
      'spec_sha256', job.spec_sha256,
      'executable_sha256', job.executable_sha256,
      'environment_sha256', job.environment_sha256,
      'retry_count', job.retry_count,
      'permission_revision', under.permission_revision,
      'backend', under.backend,
      'backend_generation_sha256', under.backend_generation_sha256,
      'mutation_epoch', under.mutation_epoch,
      'checkpoint_id', job.checkpoint_id,
      'revision_sha256', (SELECT revision_sha256 FROM checkpoints WHERE id = job.checkpoint_id),
      'started_at', job.created_at,
      'result:json', (
        SELECT stillgreen_json(
          'state', state,
          'exit_code', exit_code,
          'tree_reaped:bool', tree_reaped,
          'checkpoint_id', checkpoint_id,
          'revision_sha256', (SELECT revision_sha256 FROM checkpoints WHERE id = result.checkpoint_id),
          'disturbed:bool', disturbed_json <> '[]',
          'superseded:bool', EXISTS (
            SELECT 1 FROM supersessions
            WHERE job_id = job.id AND failure_row <= 9223372036854775807 AND (was_seen OR 9223372036854775807 > 0)),
          'output_truncated:bool', output_truncated,
          'stdout:json', stillgreen_json('sha256', stdout_sha256, 'size_bytes', stdout_stored_bytes,
            'observed_bytes', stdout_observed_bytes, 'redacted:bool', stdout_redacted),
          'stderr:json', stillgreen_json('sha256', stderr_sha256, 'size_bytes', stderr_stored_bytes,
            'observed_bytes', stderr_observed_bytes, 'redacted:bool', stderr_redacted),
          'completed_at', created_at)
        FROM job_results AS result WHERE job_id = job.id AND result.rowid <= 9223372036854775807)))
    FROM json_each(CASE WHEN NEW.declaration IS NOT NULL OR EXISTS (SELECT 1 FROM json_each(NEW.job_ids_json)) THEN NEW.job_ids_json
        ELSE (SELECT '[' || coalesce(group_concat('"' || replace(id, '"', '\"') || '"'), '') || ']'
FROM (
  SELECT id, max(job_number) FROM citable_jobs
  WHERE revision_sha256 = (SELECT revision_sha256 FROM checkpoints WHERE id = NEW.checkpoint_id) AND run_id = NEW.run_id
  GROUP BY check_name, spec_sha256)) END) AS cited
    CROSS JOIN jobs AS job ON job.id = cited.value AND +job.run_id = run.id
    CROSS JOIN run_bindings AS under ON under.run_id = job.run_id AND under.number = job.binding_number))
FROM runs AS run
CROSS JOIN run_bindings AS binding ON binding.rowid = (
  SELECT rowid FROM run_bindings WHERE run_id = run.id AND +rowid <= 9223372036854775807 ORDER BY number DESC LIMIT 1)
WHERE run.id = NEW.run_id),
      stillgreen_json(
        'operation_key', NEW.operation_key,
        'declaration', NEW.declaration,
        'verification_job_ids:json', coalesce(NEW.job_ids_json, '[]'),
        'uncovered_items:json', coalesce(NEW.uncovered_json, '[]')),
      NEW.diff_json,
      (SELECT max(sequence) + 1 FROM events WHERE run_id = NEW.run_id),
      coalesce(NEW.created_at, strftime('%Y-%m-%dT%H:%M:%fZ'))),
    NEW.tested_tree,
    NEW.obstacle);
END;

CREATE VIEW new_receipts (payload_json, tested_tree, obstacle) AS SELECT NULL, NULL, NULL WHERE 0;

CREATE TRIGGER new_receipts_store INSTEAD OF INSERT ON new_receipts BEGIN
  INSERT INTO standard_code_deliveries VALUES (
    stillgreen_receipt_column(NEW.payload_json, 'id'),
    stillgreen_receipt_column(NEW.payload_json, 'operation_key_digest'),
    stillgreen_receipt_column(NEW.payload_json, 'request_fingerprint'),
    stillgreen_receipt_column(NEW.payload_json, 'protocol_version'),
    stillgreen_receipt_column(NEW.payload_json, 'run_id'),
    stillgreen_receipt_column(NEW.payload_json, 'mission_id'),
    stillgreen_receipt_column(NEW.payload_json, 'session_id'),
    stillgreen_receipt_column(NEW.payload_json, 'source_workspace_id'),
    stillgreen_receipt_column(NEW.payload_json, 'drydock_workspace_id'),
    stillgreen_receipt_column(NEW.payload_json, 'drydock_id'),
    stillgreen_receipt_column(NEW.payload_json, 'drydock_generation'),
    stillgreen_receipt_column(NEW.payload_json, 'receipt_status'),
    stillgreen_receipt_column(NEW.payload_json, 'final_checkpoint_id'),
    stillgreen_receipt_column(NEW.payload_json, 'revision_sha256'),
    stillgreen_receipt_column(NEW.payload_json, 'diff_sha256'),
    stillgreen_receipt_column(NEW.payload_json, 'receipt_sha256'),
    stillgreen_receipt_column(NEW.payload_json, 'payload_json'),
    stillgreen_receipt_column(NEW.payload_json, 'event_sequence'),
    stillgreen_receipt_column(NEW.payload_json, 'created_at'));
  SELECT RAISE(IGNORE) WHERE NEW.tested_tree IS NULL AND NEW.obstacle IS NULL;
  INSERT INTO tested_trees VALUES (
    stillgreen_receipt_column(NEW.payload_json, 'id'), stillgreen_receipt_column(NEW.payload_json, 'run_id'),
    NEW.tested_tree, NEW.obstacle, stillgreen_receipt_column(NEW.payload_json, 'created_at'));
END;

CREATE TRIGGER standard_code_deliveries_guard BEFORE INSERT ON standard_code_deliveries BEGIN
  SELECT stillgreen_align(NEW.payload_json, (SELECT stillgreen_json(
  'binding:json', stillgreen_json(
  'run_id', run.id,
  'mission_id', run.mission_id,
  'session_id', run.session_id,
  'source_workspace_id', run.workspace_id,
  'drydock_workspace_id', run.drydock_workspace_id,
  'drydock_id', run.drydock_id,
  'drydock_generation', binding.drydock_generation,
  'preset_operation_sha256', binding.preset_sha256,
  'permission_snapshot_id', 'policy-' || substr(binding.policy_sha256, 1, 32),
  'permission_revision', binding.permission_revision,
  'backend', binding.backend,
  'backend_generation_sha256', binding.backend_generation_sha256,
  'capability_generation_sha256', binding.policy_sha256,
  'supervisor_mutation_epoch', binding.mutation_epoch),
  'base_commit', binding.base_commit,
  'freshness', (SELECT freshness FROM policies WHERE policy_sha256 = binding.policy_sha256),
  'checks:list', (
    SELECT group_concat(stillgreen_json('name', name, 'spec_sha256', spec_sha256))
    FROM policy_checks WHERE policy_sha256 = binding.policy_sha256),
  'checkpoint:json', (
    SELECT stillgreen_json(
      'id', id,
      'manifest_sha256', manifest_sha256,
      'index_sha256', index_sha256,
      'root_fingerprint', run.root_sha256,
      'root_path_sha256', root_path_sha256,
      'head_commit', head_commit,
      'branch_sha256', branch_sha256,
      'revision_sha256', revision_sha256,
      'recovery_level', iif(gaps_json = '[]', 'complete', 'partial'),
      'incomplete_reason_sha256:json', gaps_json,
      'created_at', created_at)
    FROM checkpoints WHERE id = stillgreen_receipt_column(NEW.payload_json, 'final_checkpoint_id') AND run_id = run.id AND base_commit = binding.base_commit),
  'jobs:list', (
    SELECT group_concat(stillgreen_json(
      'id', job.id,
      'check_name', job.check_name,
      'spec_sha256', job.spec_sha256,
      'executable_sha256', job.executable_sha256,
      'environment_sha256', job.environment_sha256,
      'retry_count', job.retry_count,
      'permission_revision', under.permission_revision,
      'backend', under.backend,
      'backend_generation_sha256', under.backend_generation_sha256,
      'mutation_epoch', under.mutation_epoch,
      'checkpoint_id', job.checkpoint_id,
      'revision_sha256', (SELECT revision_sha256 FROM checkpoints WHERE id = job.checkpoint_id),
      'started_at', job.created_at,
      'result:json', (
        SELECT stillgreen_json(
          'state', state,
          'exit_code', exit_code,
          'tree_reaped:bool', tree_reaped,
          'checkpoint_id', checkpoint_id,
          'revision_sha256', (SELECT revision_sha256 FROM checkpoints WHERE id = result.checkpoint_id),
          'disturbed:bool', disturbed_json <> '[]',
          'superseded:bool', EXISTS (
            SELECT 1 FROM supersessions
            WHERE job_id = job.id AND failure_row <= 9223372036854775807 AND (was_seen OR 9223372036854775807 > 0)),
          'output_truncated:bool', output_truncated,
          'stdout:json', stillgreen_json('sha256', stdout_sha256, 'size_bytes', stdout_stored_bytes,
            'observed_bytes', stdout_observed_bytes, 'redacted:bool', stdout_redacted),
          'stderr:json', stillgreen_json('sha256', stderr_sha256, 'size_bytes', stderr_stored_bytes,
            'observed_bytes', stderr_observed_bytes, 'redacted:bool', stderr_redacted),
          'completed_at', created_at)
        FROM job_results AS result WHERE job_id = job.id AND result.rowid <= 9223372036854775807)))
    FROM json_each(stillgreen_receipt_column(NEW.payload_json, 'job_ids_json')) AS cited
    CROSS JOIN jobs AS job ON job.id = cited.value AND +job.run_id = run.id
    CROSS JOIN run_bindings AS under ON under.run_id = job.run_id AND under.number = job.binding_number))
FROM runs AS run
CROSS JOIN run_bindings AS binding ON binding.rowid = (
  SELECT rowid FROM run_bindings WHERE run_id = run.id AND +rowid <= 9223372036854775807 ORDER BY number DESC LIMIT 1)
WHERE run.id = stillgreen_receipt_column(NEW.payload_json, 'run_id')));
  SELECT stillgreen_refuse('standard_code_deliveries.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
  SELECT stillgreen_require('standard_code_deliveries.event_sequence', max(sequence) + 1, NEW.event_sequence)
  FROM events WHERE run_id = NEW.run_id;
END;

CREATE TRIGGER tested_trees_guard BEFORE INSERT ON tested_trees BEGIN
  SELECT RAISE(ABORT, 'tested_trees is append-only: it has a row with this key already')
  FROM tested_trees WHERE receipt_id = NEW.receipt_id;
  SELECT stillgreen_require('tested_trees.receipt_id, by the latest event of the Run', (
    SELECT subject_id FROM events WHERE run_id = NEW.run_id AND type = 'standard_code.delivery_recorded'
      AND sequence = (SELECT max(sequence) FROM events WHERE run_id = NEW.run_id)), NEW.receipt_id);
END;

CREATE TRIGGER restores_guard BEFORE INSERT ON restores
BEGIN
  SELECT stillgreen_refuse('restores.run_id', 'an open Run', NEW.run_id)
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = NEW.run_id) OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
  SELECT
    stillgreen_require('restores.from_checkpoint_id',
      (SELECT id FROM checkpoints WHERE run_id = NEW.run_id ORDER BY rowid DESC LIMIT 1), NEW.from_checkpoint_id);
  SELECT
    stillgreen_require('restores.to_checkpoint_id: its Workspace',
      (SELECT workspace_id FROM runs WHERE id = NEW.run_id),
      (SELECT workspace_id FROM checkpoints JOIN runs ON runs.id = run_id WHERE checkpoints.id = NEW.to_checkpoint_id))
  WHERE NOT EXISTS (
    SELECT 1 FROM checkpoints JOIN runs ON runs.id = run_id
    WHERE checkpoints.id = NEW.to_checkpoint_id AND root_sha256 = (SELECT root_sha256 FROM runs WHERE id = NEW.run_id));
END;

CREATE TRIGGER restore_endings_guard BEFORE INSERT ON restore_endings
BEGIN
  SELECT
    stillgreen_require('restore_endings.restore_id: its Run', NEW.run_id, (SELECT run_id FROM restores WHERE id = NEW.restore_id)),
    stillgreen_require('restore_endings.checkpoint_id: its Run', NEW.run_id, (SELECT run_id FROM checkpoints WHERE id = NEW.checkpoint_id));
END;

CREATE TRIGGER intents_guard BEFORE INSERT ON intents
BEGIN
  SELECT stillgreen_check_intent(NEW.intent_json, NEW.scope_json, NEW.snapshot_json,
    NEW.intent_sha256, NEW.operation, NEW.forge_repository, NEW.branch, NEW.issue);
END;

CREATE TRIGGER leases_guard BEFORE INSERT ON leases
BEGIN
  SELECT stillgreen_refuse('leases', 'no other hold on the branch or the Issue', 'one on ' || branch || ' and Issue ' || issue || ' until ' || expires_at)
  FROM current_leases
  WHERE forge_repository = NEW.forge_repository AND (branch = NEW.branch OR issue = NEW.issue)
    AND (branch, issue, root) <> (NEW.branch, NEW.issue, NEW.root)
    AND julianday(expires_at) > julianday(NEW.created_at);
END;

CREATE TRIGGER approvals_guard BEFORE INSERT ON approvals
BEGIN
  SELECT stillgreen_refuse('approvals.intent_sha256', 'a stored intent', NEW.intent_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM intents WHERE intent_sha256 = NEW.intent_sha256);
  SELECT stillgreen_require('approvals.token_id: its scope', 'approve', (
    SELECT scope FROM tokens WHERE id = NEW.token_id AND id NOT IN (SELECT token_id FROM token_revocations)))
  WHERE NEW.token_id IS NOT NULL;
END;

CREATE TRIGGER attempts_guard BEFORE INSERT ON attempts
BEGIN
  SELECT stillgreen_refuse('attempts.approval_id', 'the latest approval of the intent', NEW.approval_id)
  WHERE NEW.approval_id IS NOT (SELECT id FROM approvals WHERE intent_sha256 = NEW.intent_sha256 ORDER BY rowid DESC LIMIT 1);
  SELECT stillgreen_refuse('attempts.approval_id', 'for a correction, one with correction and ordinary_patch', NEW.approval_id)
  FROM approvals JOIN intents USING (intent_sha256)
  WHERE id = NEW.approval_id AND operation = 'correction' AND NOT (correction AND ordinary_patch);
  SELECT stillgreen_refuse('attempts', 'no unsettled attempt on the branch or the Issue', attempt.id || ', which is ' || attempt.result)
  FROM intents AS ours, attempt_states AS attempt JOIN intents AS theirs USING (intent_sha256)
  WHERE ours.intent_sha256 = NEW.intent_sha256 AND attempt.result IN ('reserved', 'uncertain')
    AND theirs.forge_repository = ours.forge_repository AND (theirs.branch = ours.branch OR theirs.issue = ours.issue);
END;

CREATE TRIGGER attempt_steps_guard BEFORE INSERT ON attempt_steps
BEGIN
  SELECT stillgreen_refuse('attempt_steps.attempt_id', 'an attempt', NEW.attempt_id)
  WHERE NOT EXISTS (SELECT 1 FROM attempts WHERE id = NEW.attempt_id);
  SELECT stillgreen_require('attempt_steps.number', coalesce(max(number), 0) + 1, NEW.number)
  FROM attempt_steps WHERE attempt_id = NEW.attempt_id;
  SELECT stillgreen_refuse('attempt_steps.step', 'one that can follow ' || last, NEW.step)
  FROM (SELECT coalesce((SELECT step FROM attempt_steps WHERE attempt_id = NEW.attempt_id AND number = NEW.number - 1), 'reserved') AS last)
  WHERE NOT CASE last
    WHEN 'reserved' THEN NEW.step IN ('preflight', 'rejected')
    WHEN 'preflight' THEN NEW.step IN ('sent', 'reused', 'rejected')
    WHEN 'sent' THEN NEW.step IN ('readback', 'failed')
    WHEN 'readback' THEN NEW.step IN ('verified', 'uncertain', 'failed')
    WHEN 'uncertain' THEN NEW.step IN ('readback', 'failed')
    ELSE 0
  END;
  SELECT stillgreen_refuse('attempt_steps.evidence_sha256', 'a stored object', NEW.evidence_sha256)
  WHERE (NEW.step IN ('preflight', 'readback') OR NEW.evidence_sha256 IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM objects WHERE sha256 = NEW.evidence_sha256);
END;

CREATE TRIGGER objects_guard BEFORE INSERT ON objects BEGIN
  SELECT stillgreen_check_object(NEW.sha256, NEW.size, NEW.content);
END;

CREATE TRIGGER objects_guard_delete BEFORE DELETE ON objects BEGIN
  SELECT stillgreen_require('deleting an object: a Run that needs it', NULL, (SELECT run_id FROM needed_objects WHERE sha256 = OLD.sha256));
END;

CREATE TRIGGER object_links_guard BEFORE INSERT ON object_links BEGIN
  SELECT stillgreen_refuse('object_links', 'two stored objects', NEW.sha256 || ' and ' || NEW.contents_sha256)
  WHERE (SELECT count(*) FROM objects WHERE sha256 IN (NEW.sha256, NEW.contents_sha256)) < 2;
END;

CREATE TRIGGER prunings_guard BEFORE INSERT ON prunings BEGIN
  SELECT stillgreen_refuse('prunings.run_id', 'a Run that has ended', NEW.run_id)
  WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
END;

CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events BEGIN
  SELECT RAISE(ABORT, 'events is append-only: a row cannot be changed');
END;

CREATE TRIGGER events_refuse_replace BEFORE INSERT ON events BEGIN
  SELECT RAISE(ABORT, 'events is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM events WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM events WHERE run_id = NEW.run_id AND sequence = NEW.sequence)
    OR EXISTS (SELECT 1 FROM events WHERE type = NEW.type AND fact_row = NEW.fact_row);
END;

CREATE INDEX events_refuse_blob_writes ON events (position, run_id, sequence, type, source, subject_id, fact_row, fact_sha256, created_at, chain_sha256) WHERE 0;

CREATE TRIGGER events_refuse_delete BEFORE DELETE ON events BEGIN
  SELECT RAISE(ABORT, 'events is append-only: a row cannot be deleted');
END;

CREATE TRIGGER ledger_formats_refuse_update BEFORE UPDATE ON ledger_formats BEGIN
  SELECT RAISE(ABORT, 'ledger_formats is append-only: a row cannot be changed');
END;

CREATE TRIGGER ledger_formats_refuse_replace BEFORE INSERT ON ledger_formats BEGIN
  SELECT RAISE(ABORT, 'ledger_formats is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM ledger_formats WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM ledger_formats WHERE version = NEW.version);
END;

CREATE INDEX ledger_formats_refuse_blob_writes ON ledger_formats (version, created_at) WHERE 0;

CREATE TRIGGER ledger_formats_refuse_delete BEFORE DELETE ON ledger_formats BEGIN
  SELECT RAISE(ABORT, 'ledger_formats is append-only: a row cannot be deleted');
END;

CREATE TRIGGER ledger_formats_event AFTER INSERT ON ledger_formats BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'ledger.formatted', 'ledger', NEW.version, NEW.rowid, stillgreen_fact_digest('ledger_formats', NEW.version, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER policy_checks_refuse_update BEFORE UPDATE ON policy_checks BEGIN
  SELECT RAISE(ABORT, 'policy_checks is append-only: a row cannot be changed');
END;

CREATE TRIGGER policy_checks_refuse_replace BEFORE INSERT ON policy_checks BEGIN
  SELECT RAISE(ABORT, 'policy_checks is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM policy_checks WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM policy_checks WHERE policy_sha256 = NEW.policy_sha256 AND name = NEW.name);
END;

CREATE INDEX policy_checks_refuse_blob_writes ON policy_checks (policy_sha256, name, spec_sha256, command, created_at) WHERE 0;

CREATE TRIGGER policy_checks_refuse_delete BEFORE DELETE ON policy_checks BEGIN
  SELECT RAISE(ABORT, 'policy_checks is append-only: a row cannot be deleted');
END;

CREATE TRIGGER policy_checks_event AFTER INSERT ON policy_checks BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'policy.check_defined', 'policy', NEW.policy_sha256, NEW.rowid, stillgreen_fact_digest('policy_checks', NEW.policy_sha256, NEW.name, NEW.spec_sha256, NEW.command, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER policies_refuse_update BEFORE UPDATE ON policies BEGIN
  SELECT RAISE(ABORT, 'policies is append-only: a row cannot be changed');
END;

CREATE TRIGGER policies_refuse_replace BEFORE INSERT ON policies BEGIN
  SELECT RAISE(ABORT, 'policies is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM policies WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM policies WHERE policy_sha256 = NEW.policy_sha256);
END;

CREATE INDEX policies_refuse_blob_writes ON policies (policy_sha256, freshness, created_at) WHERE 0;

CREATE TRIGGER policies_refuse_delete BEFORE DELETE ON policies BEGIN
  SELECT RAISE(ABORT, 'policies is append-only: a row cannot be deleted');
END;

CREATE TRIGGER policies_event AFTER INSERT ON policies BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'policy.defined', 'policy', NEW.policy_sha256, NEW.rowid, stillgreen_fact_digest('policies', NEW.policy_sha256, NEW.freshness, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER policy_acceptances_refuse_update BEFORE UPDATE ON policy_acceptances BEGIN
  SELECT RAISE(ABORT, 'policy_acceptances is append-only: a row cannot be changed');
END;

CREATE TRIGGER policy_acceptances_refuse_replace BEFORE INSERT ON policy_acceptances BEGIN
  SELECT RAISE(ABORT, 'policy_acceptances is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM policy_acceptances WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM policy_acceptances WHERE workspace_id = NEW.workspace_id AND policy_sha256 = NEW.policy_sha256);
END;

CREATE INDEX policy_acceptances_refuse_blob_writes ON policy_acceptances (workspace_id, policy_sha256, basis, created_at) WHERE 0;

CREATE TRIGGER policy_acceptances_refuse_delete BEFORE DELETE ON policy_acceptances BEGIN
  SELECT RAISE(ABORT, 'policy_acceptances is append-only: a row cannot be deleted');
END;

CREATE TRIGGER policy_acceptances_event AFTER INSERT ON policy_acceptances BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'policy.accepted', 'policy', NEW.policy_sha256, NEW.rowid, stillgreen_fact_digest('policy_acceptances', NEW.workspace_id, NEW.policy_sha256, NEW.basis, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER runs_refuse_update BEFORE UPDATE ON runs BEGIN
  SELECT RAISE(ABORT, 'runs is append-only: a row cannot be changed');
END;

CREATE TRIGGER runs_refuse_replace BEFORE INSERT ON runs BEGIN
  SELECT RAISE(ABORT, 'runs is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM runs WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM runs WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM runs WHERE drydock_workspace_id = NEW.drydock_workspace_id);
END;

CREATE INDEX runs_refuse_blob_writes ON runs (id, mission_id, session_id, workspace_id, drydock_workspace_id, drydock_id, root, root_sha256, drydock_branch, created_at) WHERE 0;

CREATE TRIGGER runs_refuse_delete BEFORE DELETE ON runs BEGIN
  SELECT RAISE(ABORT, 'runs is append-only: a row cannot be deleted');
END;

CREATE TRIGGER runs_event AFTER INSERT ON runs BEGIN
  INSERT INTO new_events
  VALUES (NEW.id, 'run.started', 'run', NEW.id, NEW.rowid, stillgreen_fact_digest('runs', NEW.id, NEW.mission_id, NEW.session_id, NEW.workspace_id, NEW.drydock_workspace_id, NEW.drydock_id, NEW.root, NEW.root_sha256, NEW.drydock_branch, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER run_bindings_refuse_update BEFORE UPDATE ON run_bindings BEGIN
  SELECT RAISE(ABORT, 'run_bindings is append-only: a row cannot be changed');
END;

CREATE TRIGGER run_bindings_refuse_replace BEFORE INSERT ON run_bindings BEGIN
  SELECT RAISE(ABORT, 'run_bindings is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM run_bindings WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM run_bindings WHERE run_id = NEW.run_id AND number = NEW.number);
END;

CREATE INDEX run_bindings_refuse_blob_writes ON run_bindings (run_id, number, base_commit, upstream_commit, drydock_generation, policy_sha256, permission_revision, mutation_epoch, preset_sha256, backend, backend_generation_sha256, created_at) WHERE 0;

CREATE TRIGGER run_bindings_refuse_delete BEFORE DELETE ON run_bindings BEGIN
  SELECT RAISE(ABORT, 'run_bindings is append-only: a row cannot be deleted');
END;

CREATE TRIGGER run_bindings_event AFTER INSERT ON run_bindings BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'run.bound', 'run', NEW.run_id, NEW.rowid, stillgreen_fact_digest('run_bindings', NEW.run_id, NEW.number, NEW.base_commit, NEW.upstream_commit, NEW.drydock_generation, NEW.policy_sha256, NEW.permission_revision, NEW.mutation_epoch, NEW.preset_sha256, NEW.backend, NEW.backend_generation_sha256, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER checkpoints_refuse_update BEFORE UPDATE ON checkpoints BEGIN
  SELECT RAISE(ABORT, 'checkpoints is append-only: a row cannot be changed');
END;

CREATE TRIGGER checkpoints_refuse_replace BEFORE INSERT ON checkpoints BEGIN
  SELECT RAISE(ABORT, 'checkpoints is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM checkpoints WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM checkpoints WHERE id = NEW.id);
END;

CREATE INDEX checkpoints_refuse_blob_writes ON checkpoints (id, run_id, base_commit, head_commit, manifest_sha256, index_sha256, root_path_sha256, branch_sha256, revision_sha256, contents_sha256, gaps_json, created_at) WHERE 0;

CREATE TRIGGER checkpoints_refuse_delete BEFORE DELETE ON checkpoints BEGIN
  SELECT RAISE(ABORT, 'checkpoints is append-only: a row cannot be deleted');
END;

CREATE TRIGGER checkpoints_event AFTER INSERT ON checkpoints BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'checkpoint.created', 'checkpoint', NEW.id, NEW.rowid, stillgreen_fact_digest('checkpoints', NEW.id, NEW.run_id, NEW.base_commit, NEW.head_commit, NEW.manifest_sha256, NEW.index_sha256, NEW.root_path_sha256, NEW.branch_sha256, NEW.revision_sha256, NEW.contents_sha256, NEW.gaps_json, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER jobs_refuse_update BEFORE UPDATE ON jobs BEGIN
  SELECT RAISE(ABORT, 'jobs is append-only: a row cannot be changed');
END;

CREATE TRIGGER jobs_refuse_replace BEFORE INSERT ON jobs BEGIN
  SELECT RAISE(ABORT, 'jobs is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM jobs WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM jobs WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM jobs WHERE run_id = NEW.run_id AND spec_sha256 = NEW.spec_sha256 AND retry_count = NEW.retry_count);
END;

CREATE INDEX jobs_refuse_blob_writes ON jobs (id, run_id, binding_number, checkpoint_id, check_name, command, directory, spec_sha256, executable_sha256, environment_sha256, retry_count, created_at) WHERE 0;

CREATE TRIGGER jobs_refuse_delete BEFORE DELETE ON jobs BEGIN
  SELECT RAISE(ABORT, 'jobs is append-only: a row cannot be deleted');
END;

CREATE TRIGGER jobs_event AFTER INSERT ON jobs BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'job.started', 'job', NEW.id, NEW.rowid, stillgreen_fact_digest('jobs', NEW.id, NEW.run_id, NEW.binding_number, NEW.checkpoint_id, NEW.check_name, NEW.command, NEW.directory, NEW.spec_sha256, NEW.executable_sha256, NEW.environment_sha256, NEW.retry_count, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER job_results_refuse_update BEFORE UPDATE ON job_results BEGIN
  SELECT RAISE(ABORT, 'job_results is append-only: a row cannot be changed');
END;

CREATE TRIGGER job_results_refuse_replace BEFORE INSERT ON job_results BEGIN
  SELECT RAISE(ABORT, 'job_results is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM job_results WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM job_results WHERE job_id = NEW.job_id);
END;

CREATE INDEX job_results_refuse_blob_writes ON job_results (job_id, run_id, state, exit_code, tree_reaped, checkpoint_id, disturbed_json, trial, output_truncated, stdout_sha256, stdout_stored_bytes, stdout_observed_bytes, stdout_redacted, stderr_sha256, stderr_stored_bytes, stderr_observed_bytes, stderr_redacted, created_at) WHERE 0;

CREATE TRIGGER job_results_refuse_delete BEFORE DELETE ON job_results BEGIN
  SELECT RAISE(ABORT, 'job_results is append-only: a row cannot be deleted');
END;

CREATE TRIGGER job_results_event AFTER INSERT ON job_results BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'job.ended', 'job', NEW.job_id, NEW.rowid, stillgreen_fact_digest('job_results', NEW.job_id, NEW.run_id, NEW.state, NEW.exit_code, NEW.tree_reaped, NEW.checkpoint_id, NEW.disturbed_json, NEW.trial, NEW.output_truncated, NEW.stdout_sha256, NEW.stdout_stored_bytes, NEW.stdout_observed_bytes, NEW.stdout_redacted, NEW.stderr_sha256, NEW.stderr_stored_bytes, NEW.stderr_observed_bytes, NEW.stderr_redacted, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER standard_code_deliveries_refuse_update BEFORE UPDATE ON standard_code_deliveries BEGIN
  SELECT RAISE(ABORT, 'standard_code_deliveries is append-only: a row cannot be changed');
END;

CREATE TRIGGER standard_code_deliveries_refuse_replace BEFORE INSERT ON standard_code_deliveries BEGIN
  SELECT RAISE(ABORT, 'standard_code_deliveries is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM standard_code_deliveries WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM standard_code_deliveries WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM standard_code_deliveries WHERE run_id = NEW.run_id AND event_sequence = NEW.event_sequence);
END;

CREATE INDEX standard_code_deliveries_refuse_blob_writes ON standard_code_deliveries (id, operation_key_digest, request_fingerprint, protocol_version, run_id, mission_id, session_id, source_workspace_id, drydock_workspace_id, drydock_id, drydock_generation, receipt_status, final_checkpoint_id, revision_sha256, diff_sha256, receipt_sha256, payload_json, event_sequence, created_at) WHERE 0;

CREATE TRIGGER standard_code_deliveries_refuse_delete BEFORE DELETE ON standard_code_deliveries BEGIN
  SELECT RAISE(ABORT, 'standard_code_deliveries is append-only: a row cannot be deleted');
END;

CREATE TRIGGER standard_code_deliveries_event AFTER INSERT ON standard_code_deliveries BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'standard_code.delivery_recorded', 'standard_code_delivery', NEW.id, NEW.rowid, stillgreen_fact_digest('standard_code_deliveries', NEW.id, NEW.operation_key_digest, NEW.request_fingerprint, NEW.protocol_version, NEW.run_id, NEW.mission_id, NEW.session_id, NEW.source_workspace_id, NEW.drydock_workspace_id, NEW.drydock_id, NEW.drydock_generation, NEW.receipt_status, NEW.final_checkpoint_id, NEW.revision_sha256, NEW.diff_sha256, NEW.receipt_sha256, NEW.payload_json, NEW.event_sequence, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER tested_trees_refuse_update BEFORE UPDATE ON tested_trees BEGIN
  SELECT RAISE(ABORT, 'tested_trees is append-only: a row cannot be changed');
END;

CREATE TRIGGER tested_trees_refuse_replace BEFORE INSERT ON tested_trees BEGIN
  SELECT RAISE(ABORT, 'tested_trees is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM tested_trees WHERE rowid = NEW.rowid);
END;

CREATE INDEX tested_trees_refuse_blob_writes ON tested_trees (receipt_id, run_id, tested_tree, obstacle, created_at) WHERE 0;

CREATE TRIGGER tested_trees_refuse_delete BEFORE DELETE ON tested_trees BEGIN
  SELECT RAISE(ABORT, 'tested_trees is append-only: a row cannot be deleted');
END;

CREATE TRIGGER tested_trees_event AFTER INSERT ON tested_trees BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'standard_code.tree_noted', 'tested_tree', NEW.receipt_id, NEW.rowid, stillgreen_fact_digest('tested_trees', NEW.receipt_id, NEW.run_id, NEW.tested_tree, NEW.obstacle, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER restores_refuse_update BEFORE UPDATE ON restores BEGIN
  SELECT RAISE(ABORT, 'restores is append-only: a row cannot be changed');
END;

CREATE TRIGGER restores_refuse_replace BEFORE INSERT ON restores BEGIN
  SELECT RAISE(ABORT, 'restores is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM restores WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM restores WHERE id = NEW.id);
END;

CREATE INDEX restores_refuse_blob_writes ON restores (id, run_id, kind, from_checkpoint_id, to_checkpoint_id, created_at) WHERE 0;

CREATE TRIGGER restores_refuse_delete BEFORE DELETE ON restores BEGIN
  SELECT RAISE(ABORT, 'restores is append-only: a row cannot be deleted');
END;

CREATE TRIGGER restores_event AFTER INSERT ON restores BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'restore.started', 'restore', NEW.id, NEW.rowid, stillgreen_fact_digest('restores', NEW.id, NEW.run_id, NEW.kind, NEW.from_checkpoint_id, NEW.to_checkpoint_id, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER restore_endings_refuse_update BEFORE UPDATE ON restore_endings BEGIN
  SELECT RAISE(ABORT, 'restore_endings is append-only: a row cannot be changed');
END;

CREATE TRIGGER restore_endings_refuse_replace BEFORE INSERT ON restore_endings BEGIN
  SELECT RAISE(ABORT, 'restore_endings is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM restore_endings WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM restore_endings WHERE restore_id = NEW.restore_id);
END;

CREATE INDEX restore_endings_refuse_blob_writes ON restore_endings (restore_id, run_id, checkpoint_id, created_at) WHERE 0;

CREATE TRIGGER restore_endings_refuse_delete BEFORE DELETE ON restore_endings BEGIN
  SELECT RAISE(ABORT, 'restore_endings is append-only: a row cannot be deleted');
END;

CREATE TRIGGER restore_endings_event AFTER INSERT ON restore_endings BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'restore.ended', 'restore', NEW.restore_id, NEW.rowid, stillgreen_fact_digest('restore_endings', NEW.restore_id, NEW.run_id, NEW.checkpoint_id, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER run_endings_refuse_update BEFORE UPDATE ON run_endings BEGIN
  SELECT RAISE(ABORT, 'run_endings is append-only: a row cannot be changed');
END;

CREATE TRIGGER run_endings_refuse_replace BEFORE INSERT ON run_endings BEGIN
  SELECT RAISE(ABORT, 'run_endings is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM run_endings WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM run_endings WHERE run_id = NEW.run_id);
END;

CREATE INDEX run_endings_refuse_blob_writes ON run_endings (run_id, outcome, created_at) WHERE 0;

CREATE TRIGGER run_endings_refuse_delete BEFORE DELETE ON run_endings BEGIN
  SELECT RAISE(ABORT, 'run_endings is append-only: a row cannot be deleted');
END;

CREATE TRIGGER run_endings_event AFTER INSERT ON run_endings BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'run.ended', 'run', NEW.run_id, NEW.rowid, stillgreen_fact_digest('run_endings', NEW.run_id, NEW.outcome, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER prunings_refuse_update BEFORE UPDATE ON prunings BEGIN
  SELECT RAISE(ABORT, 'prunings is append-only: a row cannot be changed');
END;

CREATE TRIGGER prunings_refuse_replace BEFORE INSERT ON prunings BEGIN
  SELECT RAISE(ABORT, 'prunings is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM prunings WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM prunings WHERE id = NEW.id);
END;

CREATE INDEX prunings_refuse_blob_writes ON prunings (id, run_id, created_at) WHERE 0;

CREATE TRIGGER prunings_refuse_delete BEFORE DELETE ON prunings BEGIN
  SELECT RAISE(ABORT, 'prunings is append-only: a row cannot be deleted');
END;

CREATE TRIGGER prunings_event AFTER INSERT ON prunings BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'ledger.pruned', 'ledger', NEW.id, NEW.rowid, stillgreen_fact_digest('prunings', NEW.id, NEW.run_id, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER tokens_refuse_update BEFORE UPDATE ON tokens BEGIN
  SELECT RAISE(ABORT, 'tokens is append-only: a row cannot be changed');
END;

CREATE TRIGGER tokens_refuse_replace BEFORE INSERT ON tokens BEGIN
  SELECT RAISE(ABORT, 'tokens is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM tokens WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM tokens WHERE id = NEW.id);
END;

CREATE INDEX tokens_refuse_blob_writes ON tokens (id, scope, only_run_id, label, expires_at, created_at) WHERE 0;

CREATE TRIGGER tokens_refuse_delete BEFORE DELETE ON tokens BEGIN
  SELECT RAISE(ABORT, 'tokens is append-only: a row cannot be deleted');
END;

CREATE TRIGGER tokens_event AFTER INSERT ON tokens BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'token.created', 'token', NEW.id, NEW.rowid, stillgreen_fact_digest('tokens', NEW.id, NEW.scope, NEW.only_run_id, NEW.label, NEW.expires_at, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER token_revocations_refuse_update BEFORE UPDATE ON token_revocations BEGIN
  SELECT RAISE(ABORT, 'token_revocations is append-only: a row cannot be changed');
END;

CREATE TRIGGER token_revocations_refuse_replace BEFORE INSERT ON token_revocations BEGIN
  SELECT RAISE(ABORT, 'token_revocations is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM token_revocations WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM token_revocations WHERE token_id = NEW.token_id);
END;

CREATE INDEX token_revocations_refuse_blob_writes ON token_revocations (token_id, created_at) WHERE 0;

CREATE TRIGGER token_revocations_refuse_delete BEFORE DELETE ON token_revocations BEGIN
  SELECT RAISE(ABORT, 'token_revocations is append-only: a row cannot be deleted');
END;

CREATE TRIGGER token_revocations_event AFTER INSERT ON token_revocations BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'token.revoked', 'token', NEW.token_id, NEW.rowid, stillgreen_fact_digest('token_revocations', NEW.token_id, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER intents_refuse_update BEFORE UPDATE ON intents BEGIN
  SELECT RAISE(ABORT, 'intents is append-only: a row cannot be changed');
END;

CREATE TRIGGER intents_refuse_replace BEFORE INSERT ON intents BEGIN
  SELECT RAISE(ABORT, 'intents is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM intents WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM intents WHERE intent_sha256 = NEW.intent_sha256);
END;

CREATE INDEX intents_refuse_blob_writes ON intents (intent_sha256, operation, forge_repository, branch, issue, intent_json, scope_json, snapshot_json, created_at) WHERE 0;

CREATE TRIGGER intents_refuse_delete BEFORE DELETE ON intents BEGIN
  SELECT RAISE(ABORT, 'intents is append-only: a row cannot be deleted');
END;

CREATE TRIGGER intents_event AFTER INSERT ON intents BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'publication.planned', 'publication', NEW.intent_sha256, NEW.rowid, stillgreen_fact_digest('intents', NEW.intent_sha256, NEW.operation, NEW.forge_repository, NEW.branch, NEW.issue, NEW.intent_json, NEW.scope_json, NEW.snapshot_json, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER leases_refuse_update BEFORE UPDATE ON leases BEGIN
  SELECT RAISE(ABORT, 'leases is append-only: a row cannot be changed');
END;

CREATE TRIGGER leases_refuse_replace BEFORE INSERT ON leases BEGIN
  SELECT RAISE(ABORT, 'leases is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM leases WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM leases WHERE id = NEW.id);
END;

CREATE INDEX leases_refuse_blob_writes ON leases (id, forge_repository, branch, issue, root, intents_json, expires_at, created_at) WHERE 0;

CREATE TRIGGER leases_refuse_delete BEFORE DELETE ON leases BEGIN
  SELECT RAISE(ABORT, 'leases is append-only: a row cannot be deleted');
END;

CREATE TRIGGER leases_event AFTER INSERT ON leases BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'publication.leased', 'publication', NEW.id, NEW.rowid, stillgreen_fact_digest('leases', NEW.id, NEW.forge_repository, NEW.branch, NEW.issue, NEW.root, NEW.intents_json, NEW.expires_at, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER approvals_refuse_update BEFORE UPDATE ON approvals BEGIN
  SELECT RAISE(ABORT, 'approvals is append-only: a row cannot be changed');
END;

CREATE TRIGGER approvals_refuse_replace BEFORE INSERT ON approvals BEGIN
  SELECT RAISE(ABORT, 'approvals is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM approvals WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM approvals WHERE id = NEW.id);
END;

CREATE INDEX approvals_refuse_blob_writes ON approvals (id, intent_sha256, token_id, correction, ordinary_patch, timeline_profile, provider_version, created_at) WHERE 0;

CREATE TRIGGER approvals_refuse_delete BEFORE DELETE ON approvals BEGIN
  SELECT RAISE(ABORT, 'approvals is append-only: a row cannot be deleted');
END;

CREATE TRIGGER approvals_event AFTER INSERT ON approvals BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'publication.approved', 'publication', NEW.intent_sha256, NEW.rowid, stillgreen_fact_digest('approvals', NEW.id, NEW.intent_sha256, NEW.token_id, NEW.correction, NEW.ordinary_patch, NEW.timeline_profile, NEW.provider_version, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER attempts_refuse_update BEFORE UPDATE ON attempts BEGIN
  SELECT RAISE(ABORT, 'attempts is append-only: a row cannot be changed');
END;

CREATE TRIGGER attempts_refuse_replace BEFORE INSERT ON attempts BEGIN
  SELECT RAISE(ABORT, 'attempts is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM attempts WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM attempts WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM attempts WHERE approval_id = NEW.approval_id);
END;

CREATE INDEX attempts_refuse_blob_writes ON attempts (id, intent_sha256, approval_id, created_at) WHERE 0;

CREATE TRIGGER attempts_refuse_delete BEFORE DELETE ON attempts BEGIN
  SELECT RAISE(ABORT, 'attempts is append-only: a row cannot be deleted');
END;

CREATE TRIGGER attempts_event AFTER INSERT ON attempts BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'publication.reserved', 'publication', NEW.id, NEW.rowid, stillgreen_fact_digest('attempts', NEW.id, NEW.intent_sha256, NEW.approval_id, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER attempt_steps_refuse_update BEFORE UPDATE ON attempt_steps BEGIN
  SELECT RAISE(ABORT, 'attempt_steps is append-only: a row cannot be changed');
END;

CREATE TRIGGER attempt_steps_refuse_replace BEFORE INSERT ON attempt_steps BEGIN
  SELECT RAISE(ABORT, 'attempt_steps is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM attempt_steps WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM attempt_steps WHERE attempt_id = NEW.attempt_id AND number = NEW.number);
END;

CREATE INDEX attempt_steps_refuse_blob_writes ON attempt_steps (attempt_id, number, step, reason, url, evidence_sha256, created_at) WHERE 0;

CREATE TRIGGER attempt_steps_refuse_delete BEFORE DELETE ON attempt_steps BEGIN
  SELECT RAISE(ABORT, 'attempt_steps is append-only: a row cannot be deleted');
END;

CREATE TRIGGER attempt_steps_event AFTER INSERT ON attempt_steps BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'publication.stepped', 'publication', NEW.attempt_id, NEW.rowid, stillgreen_fact_digest('attempt_steps', NEW.attempt_id, NEW.number, NEW.step, NEW.reason, NEW.url, NEW.evidence_sha256, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER objects_refuse_update BEFORE UPDATE ON objects BEGIN
  SELECT RAISE(ABORT, 'objects is append-only: a row cannot be changed');
END;

CREATE TRIGGER objects_refuse_replace BEFORE INSERT ON objects BEGIN
  SELECT RAISE(ABORT, 'objects is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM objects WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM objects WHERE sha256 = NEW.sha256);
END;

CREATE INDEX objects_refuse_blob_writes ON objects (sha256, size, content) WHERE 0;

CREATE TRIGGER object_links_refuse_update BEFORE UPDATE ON object_links BEGIN
  SELECT RAISE(ABORT, 'object_links is append-only: a row cannot be changed');
END;

CREATE TRIGGER object_links_refuse_replace BEFORE INSERT ON object_links BEGIN
  SELECT RAISE(ABORT, 'object_links is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM object_links WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM object_links WHERE sha256 = NEW.sha256 AND contents_sha256 = NEW.contents_sha256);
END;

CREATE INDEX object_links_refuse_blob_writes ON object_links (sha256, contents_sha256) WHERE 0;

CREATE TRIGGER object_links_refuse_delete BEFORE DELETE ON object_links BEGIN
  SELECT RAISE(ABORT, 'object_links is append-only: a row cannot be deleted');
END;

CREATE TRIGGER schema_versions_refuse_update BEFORE UPDATE ON schema_versions BEGIN
  SELECT RAISE(ABORT, 'schema_versions is append-only: a row cannot be changed');
END;

CREATE TRIGGER schema_versions_refuse_replace BEFORE INSERT ON schema_versions BEGIN
  SELECT RAISE(ABORT, 'schema_versions is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM schema_versions WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM schema_versions WHERE version = NEW.version);
END;

CREATE INDEX schema_versions_refuse_blob_writes ON schema_versions (version, created_at, inventory_json) WHERE 0;

CREATE TRIGGER schema_versions_refuse_delete BEFORE DELETE ON schema_versions BEGIN
  SELECT RAISE(ABORT, 'schema_versions is append-only: a row cannot be deleted');
END;

CREATE TRIGGER schema_versions_event AFTER INSERT ON schema_versions BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'schema_versions.added', 'schema_versions', NEW.version, NEW.rowid, stillgreen_fact_digest('schema_versions', NEW.version, NEW.created_at, NEW.inventory_json), NEW.created_at);
END;

CREATE TRIGGER ledger_identity_refuse_update BEFORE UPDATE ON ledger_identity BEGIN
  SELECT RAISE(ABORT, 'ledger_identity is append-only: a row cannot be changed');
END;

CREATE TRIGGER ledger_identity_refuse_replace BEFORE INSERT ON ledger_identity BEGIN
  SELECT RAISE(ABORT, 'ledger_identity is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM ledger_identity WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM ledger_identity WHERE id = NEW.id);
END;

CREATE INDEX ledger_identity_refuse_blob_writes ON ledger_identity (id, created_at) WHERE 0;

CREATE TRIGGER ledger_identity_refuse_delete BEFORE DELETE ON ledger_identity BEGIN
  SELECT RAISE(ABORT, 'ledger_identity is append-only: a row cannot be deleted');
END;

CREATE TRIGGER ledger_identity_event AFTER INSERT ON ledger_identity BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'ledger_identity.added', 'ledger_identity', NEW.id, NEW.rowid, stillgreen_fact_digest('ledger_identity', NEW.id, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER run_origins_refuse_update BEFORE UPDATE ON run_origins BEGIN
  SELECT RAISE(ABORT, 'run_origins is append-only: a row cannot be changed');
END;

CREATE TRIGGER run_origins_refuse_replace BEFORE INSERT ON run_origins BEGIN
  SELECT RAISE(ABORT, 'run_origins is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM run_origins WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM run_origins WHERE run_id = NEW.run_id);
END;

CREATE INDEX run_origins_refuse_blob_writes ON run_origins (run_id, root_commit, branch, created_at) WHERE 0;

CREATE TRIGGER run_origins_refuse_delete BEFORE DELETE ON run_origins BEGIN
  SELECT RAISE(ABORT, 'run_origins is append-only: a row cannot be deleted');
END;

CREATE TRIGGER run_origins_event AFTER INSERT ON run_origins BEGIN
  INSERT INTO new_events
  VALUES (NEW.run_id, 'run_origins.added', 'run_origins', NEW.run_id, NEW.rowid, stillgreen_fact_digest('run_origins', NEW.run_id, NEW.root_commit, NEW.branch, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER policy_adoptions_refuse_update BEFORE UPDATE ON policy_adoptions BEGIN
  SELECT RAISE(ABORT, 'policy_adoptions is append-only: a row cannot be changed');
END;

CREATE TRIGGER policy_adoptions_refuse_replace BEFORE INSERT ON policy_adoptions BEGIN
  SELECT RAISE(ABORT, 'policy_adoptions is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM policy_adoptions WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM policy_adoptions WHERE id = NEW.id);
END;

CREATE INDEX policy_adoptions_refuse_blob_writes ON policy_adoptions (id, workspace_id, root, is_linked, branch, followed_branch, in_force_sha256, policy_sha256, basis, created_at) WHERE 0;

CREATE TRIGGER policy_adoptions_refuse_delete BEFORE DELETE ON policy_adoptions BEGIN
  SELECT RAISE(ABORT, 'policy_adoptions is append-only: a row cannot be deleted');
END;

CREATE TRIGGER policy_adoptions_event AFTER INSERT ON policy_adoptions BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'policy_adoptions.added', 'policy_adoptions', NEW.id, NEW.rowid, stillgreen_fact_digest('policy_adoptions', NEW.id, NEW.workspace_id, NEW.root, NEW.is_linked, NEW.branch, NEW.followed_branch, NEW.in_force_sha256, NEW.policy_sha256, NEW.basis, NEW.created_at), NEW.created_at);
END;

CREATE TRIGGER consents_refuse_update BEFORE UPDATE ON consents BEGIN
  SELECT RAISE(ABORT, 'consents is append-only: a row cannot be changed');
END;

CREATE TRIGGER consents_refuse_replace BEFORE INSERT ON consents BEGIN
  SELECT RAISE(ABORT, 'consents is append-only: it has a row with this key already')
  WHERE EXISTS (SELECT 1 FROM consents WHERE rowid = NEW.rowid)
    OR EXISTS (SELECT 1 FROM consents WHERE subject_id = NEW.subject_id);
END;

CREATE INDEX consents_refuse_blob_writes ON consents (subject_id, account, token_id, created_at) WHERE 0;

CREATE TRIGGER consents_refuse_delete BEFORE DELETE ON consents BEGIN
  SELECT RAISE(ABORT, 'consents is append-only: a row cannot be deleted');
END;

CREATE TRIGGER consents_event AFTER INSERT ON consents BEGIN
  INSERT INTO new_events
  VALUES (NULL, 'consents.added', 'consents', NEW.subject_id, NEW.rowid, stillgreen_fact_digest('consents', NEW.subject_id, NEW.account, NEW.token_id, NEW.created_at), NEW.created_at);
END;

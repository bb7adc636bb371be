-- Format 1. A table never changes once released: a later format adds tables.
--
-- Every table is append-only, and state is the latest row. A column's name gives its kind, which
-- is checked on insert: `id` and `_id` an identifier, `_sha256` a digest, `_commit` and `_tree` a
-- git id, `_at` a UTC time, `_json` JSON.

-- One hash chain over every row of the tables below it, down to `objects`.
CREATE TABLE events (
  position INTEGER PRIMARY KEY,
  run_id TEXT,
  sequence INTEGER, -- within the Run
  type TEXT NOT NULL,
  source TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  fact_row INTEGER NOT NULL, -- the rowid, in the table that `type` stands for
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

-- A policy's checks are inserted first. Its own row closes the list.
CREATE TABLE policy_checks (
  policy_sha256 TEXT NOT NULL,
  name TEXT NOT NULL,
  spec_sha256 TEXT NOT NULL, -- of the command and its directory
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

-- A Run, with the worktree that is its Drydock.
CREATE TABLE runs (
  id TEXT NOT NULL,
  mission_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  workspace_id TEXT NOT NULL,
  drydock_workspace_id TEXT NOT NULL,
  drydock_id TEXT NOT NULL,
  root TEXT NOT NULL,
  root_sha256 TEXT NOT NULL, -- tells the directory from a copy at the same path
  drydock_branch TEXT, -- set when the worktree was made for this Run
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id),
  UNIQUE (drydock_workspace_id)
) STRICT;

-- The rules that a Run is under. Each change is a new row.
CREATE TABLE run_bindings (
  run_id TEXT NOT NULL,
  number INTEGER NOT NULL CHECK (number >= 1),
  base_commit TEXT NOT NULL,
  upstream_commit TEXT, -- the merge base with the remote's default branch, when the base was set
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
  contents_sha256 TEXT NOT NULL, -- the object that says how it differs from the base commit
  gaps_json TEXT NOT NULL DEFAULT '[]', -- a digest for each reason why it is incomplete
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE jobs (
  id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  binding_number INTEGER NOT NULL,
  checkpoint_id TEXT NOT NULL, -- taken before it started
  check_name TEXT, -- NULL for a command outside the policy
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
  exit_code INTEGER CHECK (state <> 'completed' OR exit_code IS 0), -- negative for a signal
  tree_reaped INTEGER NOT NULL CHECK (tree_reaped IN (0, 1)),
  checkpoint_id TEXT NOT NULL, -- taken after it ended
  disturbed_json TEXT NOT NULL DEFAULT '[]', -- the first of the files that changed while it ran
  trial TEXT NOT NULL, -- from the view job_trials
  output_truncated INTEGER NOT NULL DEFAULT 0 CHECK (output_truncated IN (0, 1)),
  stdout_sha256 TEXT, -- the stored output, if there is any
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

-- The receipts. Insert into the view delivery_drafts to have one sealed.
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

-- What a commit of a receipt's final checkpoint would hold, or why that cannot be said. Its event
-- comes right after the receipt's, which is how the view receipt_trees finds it.
CREATE TABLE tested_trees (
  receipt_id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  tested_tree TEXT,
  obstacle TEXT,
  created_at TEXT NOT NULL
) STRICT;

-- Stored before a restore writes anything. One without an ending was cut short.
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
  checkpoint_id TEXT NOT NULL, -- taken afterwards
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (restore_id)
) STRICT;

CREATE TABLE run_endings (
  run_id TEXT NOT NULL,
  outcome TEXT NOT NULL CHECK (outcome IN ('completed', 'abandoned')),
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (run_id)
) STRICT;

-- With a Run, it gives up that Run's final and pre-restore checkpoints.
CREATE TABLE prunings (
  id TEXT NOT NULL,
  run_id TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

-- What each token allows. The token itself is not stored.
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

-- One write to a forge, with the scope and the snapshot that its payload binds by digest.
CREATE TABLE intents (
  intent_sha256 TEXT NOT NULL,
  operation TEXT NOT NULL,
  forge_repository TEXT NOT NULL, -- the forge's origin and the repository's id
  branch TEXT NOT NULL,
  issue INTEGER NOT NULL,
  intent_json TEXT NOT NULL,
  scope_json TEXT NOT NULL,
  snapshot_json TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (intent_sha256)
) STRICT;

-- A worktree's hold on an intent's branch and Issue. Each plan renews it; its latest row counts.
CREATE TABLE leases (
  id TEXT NOT NULL,
  forge_repository TEXT NOT NULL,
  branch TEXT NOT NULL,
  issue INTEGER NOT NULL,
  root TEXT NOT NULL,
  intents_json TEXT NOT NULL, -- the digests that were planned together
  expires_at TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

CREATE TABLE approvals (
  id TEXT NOT NULL,
  intent_sha256 TEXT NOT NULL,
  token_id TEXT, -- NULL when `yes` was typed at a terminal
  correction INTEGER NOT NULL DEFAULT 0 CHECK (correction IN (0, 1)),
  ordinary_patch INTEGER NOT NULL DEFAULT 0 CHECK (ordinary_patch IN (0, 1)),
  timeline_profile TEXT NOT NULL DEFAULT 'strict' CHECK (timeline_profile IN ('strict', 'observed-comment-ref-neutralization')),
  provider_version TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

-- Reserves an approval. Its key lets one attempt win.
CREATE TABLE attempts (
  id TEXT NOT NULL,
  intent_sha256 TEXT NOT NULL,
  approval_id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id),
  UNIQUE (approval_id)
) STRICT;

-- An attempt's journal. `sent` is stored before the write is made.
CREATE TABLE attempt_steps (
  attempt_id TEXT NOT NULL,
  number INTEGER NOT NULL,
  step TEXT NOT NULL CHECK (step IN ('preflight', 'sent', 'readback', 'verified', 'reused', 'rejected', 'uncertain', 'failed')),
  reason TEXT,
  url TEXT,
  evidence_sha256 TEXT, -- the object with every answer that the forge gave
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (attempt_id, number)
) STRICT;

-- File contents and job output, by digest. The only table from which rows can be deleted.
CREATE TABLE objects (
  sha256 TEXT NOT NULL,
  size INTEGER NOT NULL,
  content BLOB NOT NULL, -- compressed with zstd
  UNIQUE (sha256)
) STRICT;

-- The objects that a checkpoint's contents refer to. It only indexes them, so it has no events.
CREATE TABLE object_links (
  sha256 TEXT NOT NULL,
  contents_sha256 TEXT NOT NULL,
  UNIQUE (sha256, contents_sha256)
) STRICT;

CREATE TRIGGER ledger_identity_guard BEFORE INSERT ON ledger_identity BEGIN
  SELECT RAISE(ABORT, 'ledger_identity: the ledger has its id already') FROM ledger_identity;
END;

CREATE TRIGGER run_origins_guard BEFORE INSERT ON run_origins BEGIN
  {require_open_run run_origins}
END;

CREATE TRIGGER run_bindings_guard BEFORE INSERT ON run_bindings BEGIN
  {require_open_run run_bindings}
  SELECT stillgreen_require('run_bindings.number', coalesce(max(number), 0) + 1, NEW.number)
  FROM run_bindings WHERE run_id = NEW.run_id;

  -- Until a Workspace accepts a policy, it may go without checks.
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
  {require_open_run checkpoints}
  SELECT stillgreen_refuse('checkpoints.contents_sha256', 'a stored object', NEW.contents_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM objects WHERE sha256 = NEW.contents_sha256);
  SELECT stillgreen_require('checkpoints.base_commit', (SELECT base_commit FROM run_states WHERE id = NEW.run_id), NEW.base_commit);
  SELECT stillgreen_require(
    'checkpoints.revision_sha256',
    stillgreen_revision(freshness, NEW.manifest_sha256, NEW.index_sha256, root_sha256, NEW.root_path_sha256, NEW.head_commit, NEW.branch_sha256),
    NEW.revision_sha256)
  FROM run_states WHERE id = NEW.run_id;
END;

-- A Run is completed only on a pass that, for all the ledger knows, still stands.
CREATE TRIGGER run_endings_guard BEFORE INSERT ON run_endings BEGIN
  {require_open_run run_endings}
  SELECT stillgreen_require('completing a Run: its latest receipt', 'passed', (SELECT receipt_status FROM latest_receipts WHERE run_id = NEW.run_id))
  WHERE NEW.outcome = 'completed';
  SELECT
    stillgreen_require('completing a Run: drift since its receipt', NULL, stillgreen_drift(receipt.payload_json, {binding})),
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

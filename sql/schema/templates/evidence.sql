-- All that the rows say about a Run, one of its checkpoints and some of its jobs, as JSON.
-- Sealing builds a receipt from it, and the guard and the audit hold a receipt against it. The
-- audit sets the `_until` rowids so as to see the ledger, and its rules, as they were at the time.
-- The joins start from the cited ids, and `+job.run_id` has each job found by its id and not among
-- all of its Run's. `+rowid` has the binding found by its Run and not in a range of rowids.
SELECT stillgreen_json(
  'binding:json', {binding},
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
    FROM checkpoints WHERE id = {checkpoint} AND run_id = run.id AND base_commit = binding.base_commit),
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
            -- Under the first schema, only a failure that was seen superseded a pass.
            WHERE job_id = job.id AND failure_row <= {results_until} AND (was_seen OR {schemas_until} > 0)),
          'output_truncated:bool', output_truncated,
          'stdout:json', stillgreen_json('sha256', stdout_sha256, 'size_bytes', stdout_stored_bytes,
            'observed_bytes', stdout_observed_bytes, 'redacted:bool', stdout_redacted),
          'stderr:json', stillgreen_json('sha256', stderr_sha256, 'size_bytes', stderr_stored_bytes,
            'observed_bytes', stderr_observed_bytes, 'redacted:bool', stderr_redacted),
          'completed_at', created_at)
        FROM job_results AS result WHERE job_id = job.id AND result.rowid <= {results_until})))
    FROM json_each({jobs}) AS cited
    CROSS JOIN jobs AS job ON job.id = cited.value AND +job.run_id = run.id
    CROSS JOIN run_bindings AS under ON under.run_id = job.run_id AND under.number = job.binding_number))
FROM runs AS run
CROSS JOIN run_bindings AS binding ON binding.rowid = (
  SELECT rowid FROM run_bindings WHERE run_id = run.id AND +rowid <= {bindings_until} ORDER BY number DESC LIMIT 1)
WHERE run.id = {run}

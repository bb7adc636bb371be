-- The jobs that have begun the same trial as the job ?1 after it, and have no result.
SELECT rerun.id, rerun.run_id = pass.run_id
FROM jobs AS pass
CROSS JOIN checkpoints AS tested ON tested.id = pass.checkpoint_id
CROSS JOIN checkpoints AS same ON same.manifest_sha256 = tested.manifest_sha256
CROSS JOIN jobs AS rerun ON rerun.checkpoint_id = same.id AND rerun.rowid > pass.rowid
WHERE pass.id = ?1
  AND NOT EXISTS (SELECT 1 FROM job_results WHERE job_id = rerun.id)
  AND (SELECT trial FROM job_trials WHERE job_id = rerun.id) = (SELECT trial FROM job_trials WHERE job_id = ?1)

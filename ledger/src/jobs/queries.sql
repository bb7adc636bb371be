-- name: by_id
SELECT * FROM job_states WHERE id = ?;

-- name: of_run
SELECT * FROM job_states WHERE run_id = ? AND job_number > ? ORDER BY job_number LIMIT ?;

-- name: latest_of_check
SELECT * FROM job_states WHERE run_id = ? AND check_name = ? ORDER BY job_number DESC LIMIT 1;

-- name: last_job
-- A Workspace's last job before the job number ?4: of the check ?2 and in the worktree ?3, if those
-- are given. The joins are ordered so as to go from the newest job back.
SELECT job_states.*
FROM jobs
CROSS JOIN runs ON runs.id = jobs.run_id
CROSS JOIN job_states ON job_states.id = jobs.id
WHERE runs.workspace_id = ?1 AND {of_the_check} AND runs.root = coalesce(?3, runs.root) AND jobs.rowid < ?4
ORDER BY jobs.rowid DESC
LIMIT 1;

-- name: trial
SELECT trial FROM job_trials WHERE job_id = ?;

-- name: next_retry_count
SELECT coalesce(max(retry_count) + 1, 0) FROM jobs WHERE run_id = ? AND spec_sha256 = ?;

-- name: superseding_job
SELECT failed_job_id FROM supersessions WHERE job_id = ? LIMIT 1;

-- name: unended_reruns
-- The jobs that have begun the same trial as the job ?1 after it, and have no result.
-- The joins go outwards from that job, so that only the jobs on the same manifest are read.
SELECT rerun.id, rerun.run_id = pass.run_id
FROM jobs AS pass
CROSS JOIN checkpoints AS tested ON tested.id = pass.checkpoint_id
CROSS JOIN checkpoints AS same ON same.manifest_sha256 = tested.manifest_sha256
CROSS JOIN jobs AS rerun ON rerun.checkpoint_id = same.id AND rerun.rowid > pass.rowid
WHERE pass.id = ?1
  AND NOT EXISTS (SELECT 1 FROM job_results WHERE job_id = rerun.id)
  AND (SELECT trial FROM job_trials WHERE job_id = rerun.id) = (SELECT trial FROM job_trials WHERE job_id = ?1);

-- name: ran_with
SELECT 1 FROM jobs WHERE id = ? AND executable_sha256 = ? AND environment_sha256 = ?;

-- name: other_work_since
-- The joins start from `jobs`, so that only those after the given job number are read.
SELECT 1
FROM jobs
CROSS JOIN runs ON runs.id = jobs.run_id
CROSS JOIN checkpoints ON checkpoints.id = checkpoint_id
WHERE jobs.rowid > ? AND workspace_id = ? AND (manifest_sha256 <> ? OR check_name IS NULL);

-- name: ran_under_backend
SELECT 1 FROM jobs JOIN run_bindings USING (run_id)
WHERE id = ? AND number = binding_number AND backend_generation_sha256 = ?;

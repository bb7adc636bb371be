-- A Workspace's last job before the job number ?4: of the check ?2 and in the worktree ?3, if those
-- are given. The joins are ordered so as to go from the newest job back.
SELECT job_states.*
FROM jobs
CROSS JOIN runs ON runs.id = jobs.run_id
CROSS JOIN job_states ON job_states.id = jobs.id
WHERE runs.workspace_id = ?1 AND {of_the_check} AND runs.root = coalesce(?3, runs.root) AND jobs.rowid < ?4
ORDER BY jobs.rowid DESC
LIMIT 1

-- name: last_job_of_run
SELECT * FROM job_states WHERE job_number = (SELECT max(rowid) FROM jobs WHERE run_id = ?);

-- name: rebind
-- A Run's next binding. A new base or policy also raises the count that belongs to it.
INSERT INTO run_bindings (
  run_id, number, base_commit, upstream_commit, drydock_generation, policy_sha256,
  permission_revision, mutation_epoch, preset_sha256, backend, backend_generation_sha256)
SELECT
  run_id, number + 1, ?2, ?3, drydock_generation + (base_commit <> ?2), ?4,
  permission_revision + (policy_sha256 <> ?4), ?5, preset_sha256, backend, ?6
FROM run_bindings
WHERE run_id = ?1
ORDER BY number DESC
LIMIT 1;

-- name: of_drydock
SELECT * FROM run_states WHERE drydock_workspace_id = ?;

-- name: events
SELECT * FROM run_events WHERE run_id = ? AND sequence > ? ORDER BY sequence LIMIT ?;

-- name: newest
SELECT * FROM run_states WHERE run_number < ? ORDER BY run_number DESC LIMIT ?;

-- name: by_id
SELECT * FROM run_states WHERE id = ?;

-- name: latest_in_worktree
SELECT * FROM run_states WHERE root = ? ORDER BY run_number DESC LIMIT 1;

-- name: registered_worktrees
SELECT root, root_sha256
FROM runs
WHERE (workspace_id = ?1 AND drydock_branch IS NULL) OR drydock_workspace_id = ?1
GROUP BY root, root_sha256
ORDER BY min(rowid);

-- name: last_root_commit
SELECT root_commit
FROM run_origins
WHERE run_id = (SELECT id FROM runs WHERE workspace_id = ? ORDER BY rowid DESC LIMIT 1);

-- name: last_event
SELECT sequence, created_at FROM events WHERE run_id = ? ORDER BY sequence DESC LIMIT 1;

-- name: ids_matching
-- Up to ?4 Runs after the number ?3, of the Workspace ?2 if that is given.
SELECT rowid, id FROM runs
WHERE rowid > ?3 AND workspace_id = coalesce(?2, workspace_id)
ORDER BY rowid
LIMIT ?4;

-- name: id_matching
-- The same for the one Run ?1. A query of its own can use the index on `id`.
SELECT rowid, id FROM runs
WHERE rowid > ?3 AND workspace_id = coalesce(?2, workspace_id) AND id = ?1
LIMIT ?4;

-- name: before_move
SELECT * FROM run_states
WHERE run_number = (SELECT max(rowid) FROM runs WHERE root_sha256 = ? AND root <> ?);

-- name: latest_adoption
SELECT * FROM policy_adoptions WHERE workspace_id = ? AND root = ? ORDER BY rowid DESC LIMIT 1;

-- name: checks
SELECT * FROM policy_checks WHERE policy_sha256 = ? ORDER BY rowid;

-- name: policy_exists
SELECT 1 FROM policies WHERE policy_sha256 = ?;

-- name: adoptions_of_own_files
SELECT 1 FROM policy_adoptions WHERE workspace_id = ? AND basis <> 'target';

-- name: policy_record
-- What is known of the policy ?3 in the worktree ?2 of the Workspace ?1. See PolicyRecord.
WITH
  own AS NOT MATERIALIZED (SELECT rowid, * FROM policy_adoptions WHERE workspace_id = ?1 AND root = ?2),
  -- Only a ledger that has known nothing but target branches goes by those.
  last AS (SELECT coalesce(
    (SELECT rowid FROM own WHERE basis <> 'target' ORDER BY rowid DESC LIMIT 1),
    (SELECT rowid FROM own ORDER BY rowid DESC LIMIT 1),
    (SELECT max(rowid) FROM policy_adoptions WHERE workspace_id = ?1 AND is_linked = 0),
    (SELECT max(rowid) FROM policy_adoptions WHERE workspace_id = ?1 AND is_linked = 1)) AS position)
SELECT
  ?3 AS policy,
  (SELECT policy_sha256 FROM policy_adoptions WHERE rowid = last.position) AS last_adopted,
  (SELECT policy_sha256 FROM policy_adoptions
    WHERE workspace_id = ?1 AND is_linked = 0 AND rowid > last.position AND basis <> 'target'
    ORDER BY rowid DESC LIMIT 1) AS adopted_by_main,
  -- An acceptance lapses when its branch comes under another policy in that worktree. One of
  -- format 1 has no branch, and perhaps no worktree, and lapses as soon as it may have been used.
  (SELECT '[' || coalesce(group_concat(DISTINCT coalesce('"' || in_force_sha256 || '"', 'null')), '') || ']'
    FROM policy_adoptions AS accepted
    WHERE workspace_id = ?1 AND policy_sha256 = ?3 AND basis = 'accepted'
      AND NOT EXISTS (
        SELECT 1 FROM policy_adoptions
        WHERE workspace_id = ?1 AND root = accepted.root AND rowid > accepted.rowid
          AND coalesce(branch = accepted.branch, 1))
      AND (root IS NOT NULL OR NOT EXISTS (
        SELECT 1 FROM policy_adoptions
        WHERE workspace_id = ?1 AND rowid > accepted.rowid AND basis = 'accepted'))
  ) AS accepted_in_place_of,
  (SELECT followed_branch FROM policy_adoptions
    WHERE workspace_id = ?1 AND followed_branch IS NOT NULL
    ORDER BY rowid DESC LIMIT 1) AS followed_branch,
  coalesce((SELECT basis = 'target' AND policy_sha256 = ?3 FROM own ORDER BY rowid DESC LIMIT 1), 0) AS is_target
FROM last;

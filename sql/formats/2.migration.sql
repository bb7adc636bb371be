-- Fills the tables of format 2, under their guards.

INSERT INTO ledger_identity (id) VALUES ('ledger-' || lower(hex(randomblob(16))));

-- Each worktree stays under the policy of its latest Run, and a Workspace keeps its last acceptance
-- even if no Run has used it yet. Any other acceptance has been replaced, and lapses.
INSERT INTO policy_adoptions (id, workspace_id, root, is_linked, policy_sha256, basis)
WITH in_use AS (
  SELECT run.workspace_id, run.root, run.policy_sha256, acceptance.basis, acceptance.rowid AS position
  FROM run_states AS run
  JOIN policy_acceptances AS acceptance USING (workspace_id, policy_sha256)
  WHERE run.run_number IN (SELECT max(rowid) FROM runs GROUP BY workspace_id, root)
),
unused AS (
  SELECT
    workspace_id,
    (SELECT iif(min(root) = max(root), min(root), NULL) FROM runs WHERE workspace_id = acceptance.workspace_id),
    policy_sha256, basis, rowid
  FROM policy_acceptances AS acceptance
  WHERE rowid IN (SELECT max(rowid) FROM policy_acceptances GROUP BY workspace_id)
    AND rowid NOT IN (SELECT position FROM in_use)
)
SELECT
  'adoption-' || row_number() OVER (ORDER BY position, root),
  workspace_id,
  root,
  -- A Workspace's id is made from the path of its main worktree's .git.
  workspace_id IS NOT 'ws-' || substr(stillgreen_sha256(root || '/.git'), 1, 20),
  policy_sha256,
  iif(basis IN ('terminal', 'token'), 'accepted', 'in_force')
FROM (SELECT * FROM in_use UNION ALL SELECT * FROM unused)
ORDER BY position, root;

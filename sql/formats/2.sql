-- The tables that format 2 adds. The rules of format 1 hold for them too.
--
-- A list of words is no CHECK here, since a released table could never learn another word. The
-- table's guard has the list.

-- Each version of the views, indexes and triggers that the ledger has had. They can be mended
-- without a new format, and an upgrade holds them against this list before it replaces them.
CREATE TABLE schema_versions (
  version INTEGER NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  inventory_json TEXT NOT NULL, -- the kind, name and digest of each object
  UNIQUE (version)
) STRICT;

-- One row, which tells this ledger and its copies from any other.
CREATE TABLE ledger_identity (
  id TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

-- Where a Run began. A Run of format 1 has no row.
CREATE TABLE run_origins (
  run_id TEXT NOT NULL,
  root_commit TEXT, -- names the repository in every clone; NULL in a shallow or an empty one
  branch TEXT, -- NULL when HEAD was detached
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (run_id)
) STRICT;

-- Each time that a worktree comes under a policy. It takes the place of policy_acceptances, which
-- could not say what a policy was accepted in place of.
CREATE TABLE policy_adoptions (
  id TEXT NOT NULL,
  workspace_id TEXT NOT NULL,
  root TEXT, -- NULL for an acceptance of format 1 that no Run had used
  is_linked INTEGER NOT NULL, -- 0 for the repository's main worktree
  branch TEXT, -- empty when HEAD was detached; NULL if it is from format 1
  followed_branch TEXT, -- the remote's default branch, if the Workspace goes by its policy from now on
  in_force_sha256 TEXT, -- the policy that was in force, if there was one and it is known
  policy_sha256 TEXT NOT NULL,
  basis TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (id)
) STRICT;

-- Who accepted a policy, approved an intent, or made a token that can do those.
CREATE TABLE consents (
  subject_id TEXT NOT NULL, -- the adoption, the approval or the token
  account TEXT, -- user@host, for `yes` typed at a terminal
  token_id TEXT,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  UNIQUE (subject_id)
) STRICT;

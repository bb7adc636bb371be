-- name: latest_approval
SELECT id FROM approvals WHERE intent_sha256 = ? ORDER BY rowid DESC LIMIT 1;

-- name: attempt_on_approval
SELECT * FROM attempt_states WHERE approval_id = ?;

-- name: terms
SELECT correction, ordinary_patch, timeline_profile, provider_version FROM approvals WHERE id = ?;

-- name: attempt
SELECT * FROM attempt_states WHERE id = ?;

-- name: unsettled_attempts
SELECT * FROM attempt_states WHERE result IN ('reserved', 'uncertain');

-- name: next_step_number
SELECT count(*) + 1 FROM attempt_steps WHERE attempt_id = ?;

-- name: preflight_evidence
SELECT evidence_sha256 FROM attempt_steps WHERE attempt_id = ? AND step = 'preflight';

-- name: intent_exists
SELECT 1 FROM intents WHERE intent_sha256 = ?;

-- name: intents_by_prefix
SELECT intent_sha256 FROM intents WHERE intent_sha256 BETWEEN ?1 AND ?1 || 'g' LIMIT 2;

-- name: proposal
SELECT intent_json, scope_json, snapshot_json FROM intents WHERE intent_sha256 = ?;

-- name: intent_state
SELECT state, created_at, intent_number FROM intent_states WHERE intent_sha256 = ?;

-- name: attempts_of_intent
SELECT * FROM attempt_states WHERE intent_sha256 = ? ORDER BY attempt_number;

-- name: newest_intents
SELECT intent_sha256 FROM intents WHERE rowid < ? ORDER BY rowid DESC LIMIT ?;

-- name: current_leases
SELECT root, expires_at FROM current_leases WHERE forge_repository = ? AND branch = ? AND issue = ?;

-- name: last_planned_issue
SELECT issue FROM leases WHERE root = ? AND branch = ? ORDER BY rowid DESC LIMIT 1;

-- name: latest_plan
SELECT intents_json, created_at FROM leases WHERE root = ? ORDER BY rowid DESC LIMIT 1;

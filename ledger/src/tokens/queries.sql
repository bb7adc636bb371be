-- name: grants
SELECT *, id IN (SELECT token_id FROM token_revocations) AS revoked FROM tokens;

-- name: grant
SELECT *, id IN (SELECT token_id FROM token_revocations) AS revoked FROM tokens WHERE id = ?;

CREATE TRIGGER intents_guard BEFORE INSERT ON intents
BEGIN
  SELECT stillgreen_check_intent(NEW.intent_json, NEW.scope_json, NEW.snapshot_json,
    NEW.intent_sha256, NEW.operation, NEW.forge_repository, NEW.branch, NEW.issue);
END;

CREATE TRIGGER leases_guard BEFORE INSERT ON leases
BEGIN
  SELECT stillgreen_refuse('leases', 'no other hold on the branch or the Issue', 'one on ' || branch || ' and Issue ' || issue || ' until ' || expires_at)
  FROM current_leases
  WHERE forge_repository = NEW.forge_repository AND (branch = NEW.branch OR issue = NEW.issue)
    AND (branch, issue, root) <> (NEW.branch, NEW.issue, NEW.root)
    AND julianday(expires_at) > julianday(NEW.created_at);
END;

CREATE TRIGGER approvals_guard BEFORE INSERT ON approvals
BEGIN
  SELECT stillgreen_refuse('approvals.intent_sha256', 'a stored intent', NEW.intent_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM intents WHERE intent_sha256 = NEW.intent_sha256);
  {require_approver approvals}
END;

CREATE TRIGGER attempts_guard BEFORE INSERT ON attempts
BEGIN
  SELECT stillgreen_refuse('attempts.approval_id', 'the latest approval of the intent', NEW.approval_id)
  WHERE NEW.approval_id IS NOT (SELECT id FROM approvals WHERE intent_sha256 = NEW.intent_sha256 ORDER BY rowid DESC LIMIT 1);
  SELECT stillgreen_refuse('attempts.approval_id', 'for a correction, one with correction and ordinary_patch', NEW.approval_id)
  FROM approvals JOIN intents USING (intent_sha256)
  WHERE id = NEW.approval_id AND operation = 'correction' AND NOT (correction AND ordinary_patch);
  SELECT stillgreen_refuse('attempts', 'no unsettled attempt on the branch or the Issue', attempt.id || ', which is ' || attempt.result)
  FROM intents AS ours, attempt_states AS attempt JOIN intents AS theirs USING (intent_sha256)
  WHERE ours.intent_sha256 = NEW.intent_sha256 AND attempt.result IN ('reserved', 'uncertain')
    AND theirs.forge_repository = ours.forge_repository AND (theirs.branch = ours.branch OR theirs.issue = ours.issue);
END;

-- A write is sent once, after a preflight, and is verified only by a readback. A result is final,
-- except that `uncertain` can be read back again.
CREATE TRIGGER attempt_steps_guard BEFORE INSERT ON attempt_steps
BEGIN
  SELECT stillgreen_refuse('attempt_steps.attempt_id', 'an attempt', NEW.attempt_id)
  WHERE NOT EXISTS (SELECT 1 FROM attempts WHERE id = NEW.attempt_id);
  SELECT stillgreen_require('attempt_steps.number', coalesce(max(number), 0) + 1, NEW.number)
  FROM attempt_steps WHERE attempt_id = NEW.attempt_id;
  SELECT stillgreen_refuse('attempt_steps.step', 'one that can follow ' || last, NEW.step)
  FROM (SELECT coalesce((SELECT step FROM attempt_steps WHERE attempt_id = NEW.attempt_id AND number = NEW.number - 1), 'reserved') AS last)
  WHERE NOT CASE last
    WHEN 'reserved' THEN NEW.step IN ('preflight', 'rejected')
    WHEN 'preflight' THEN NEW.step IN ('sent', 'reused', 'rejected')
    WHEN 'sent' THEN NEW.step IN ('readback', 'failed')
    WHEN 'readback' THEN NEW.step IN ('verified', 'uncertain', 'failed')
    WHEN 'uncertain' THEN NEW.step IN ('readback', 'failed')
    ELSE 0
  END;
  SELECT stillgreen_refuse('attempt_steps.evidence_sha256', 'a stored object', NEW.evidence_sha256)
  WHERE (NEW.step IN ('preflight', 'readback') OR NEW.evidence_sha256 IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM objects WHERE sha256 = NEW.evidence_sha256);
END;

CREATE TRIGGER policy_checks_guard BEFORE INSERT ON policy_checks BEGIN
  SELECT RAISE(ABORT, 'policy_checks: the policy is stored already, so its checks are fixed')
  FROM policies WHERE policy_sha256 = NEW.policy_sha256;
END;

CREATE TRIGGER policy_acceptances_guard BEFORE INSERT ON policy_acceptances BEGIN
  SELECT stillgreen_refuse('policy_acceptances.policy_sha256', 'a stored policy', NEW.policy_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM policies WHERE policy_sha256 = NEW.policy_sha256);
  SELECT stillgreen_refuse('policy_acceptances.basis', 'another, since the Workspace has a policy', NEW.basis)
  FROM policy_acceptances WHERE workspace_id = NEW.workspace_id AND NEW.basis = 'first';
END;

CREATE TRIGGER policy_adoptions_guard BEFORE INSERT ON policy_adoptions BEGIN
  SELECT stillgreen_refuse('policy_adoptions.policy_sha256', 'a stored policy', NEW.policy_sha256)
  WHERE NOT EXISTS (SELECT 1 FROM policies WHERE policy_sha256 = NEW.policy_sha256);
  SELECT stillgreen_refuse('policy_adoptions.basis', 'in_force, accepted or target', NEW.basis)
  WHERE NEW.basis NOT IN ('in_force', 'accepted', 'target');
END;

CREATE TRIGGER consents_guard BEFORE INSERT ON consents BEGIN
  SELECT stillgreen_refuse('consents.subject_id', 'an adoption, an approval or a token', NEW.subject_id)
  WHERE NOT EXISTS (SELECT 1 FROM policy_adoptions WHERE id = NEW.subject_id)
    AND NOT EXISTS (SELECT 1 FROM approvals WHERE id = NEW.subject_id)
    AND NOT EXISTS (SELECT 1 FROM tokens WHERE id = NEW.subject_id);
  SELECT RAISE(ABORT, 'consents: expected either an account or a token_id')
  WHERE (NEW.account IS NULL) = (NEW.token_id IS NULL);
  {require_approver consents}
END;

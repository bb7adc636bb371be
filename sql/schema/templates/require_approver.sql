SELECT stillgreen_require('{table}.token_id: its scope', 'approve', (
    SELECT scope FROM tokens WHERE id = NEW.token_id AND id NOT IN (SELECT token_id FROM token_revocations)))
  WHERE NEW.token_id IS NOT NULL;

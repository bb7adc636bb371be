-- Sealing is one INSERT here. A draft holds no verdict: the ledger works that out from its rows.
-- Without jobs or a declaration, it cites each check's latest job on the checkpoint's revision.
CREATE VIEW delivery_drafts (
  run_id, operation_key, checkpoint_id, diff_json,
  job_ids_json, declaration, uncovered_json, tested_tree, obstacle, created_at
) AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE TRIGGER delivery_drafts_seal INSTEAD OF INSERT ON delivery_drafts BEGIN
  INSERT INTO new_receipts VALUES (
    stillgreen_seal(
      ({evidence NEW.run_id; NEW.checkpoint_id;
        CASE WHEN NEW.declaration IS NOT NULL OR EXISTS (SELECT 1 FROM json_each(NEW.job_ids_json)) THEN NEW.job_ids_json
        ELSE ({latest_jobs NEW.run_id; (SELECT revision_sha256 FROM checkpoints WHERE id = NEW.checkpoint_id)}) END}),
      stillgreen_json(
        'operation_key', NEW.operation_key,
        'declaration', NEW.declaration,
        'verification_job_ids:json', coalesce(NEW.job_ids_json, '[]'),
        'uncovered_items:json', coalesce(NEW.uncovered_json, '[]')),
      NEW.diff_json,
      (SELECT max(sequence) + 1 FROM events WHERE run_id = NEW.run_id),
      coalesce(NEW.created_at, strftime('%Y-%m-%dT%H:%M:%fZ'))),
    NEW.tested_tree,
    NEW.obstacle);
END;

-- Spreads a sealed receipt over its columns.
CREATE VIEW new_receipts (payload_json, tested_tree, obstacle) AS SELECT NULL, NULL, NULL WHERE 0;

CREATE TRIGGER new_receipts_store INSTEAD OF INSERT ON new_receipts BEGIN
  INSERT INTO standard_code_deliveries VALUES ({receipt_columns});
  SELECT RAISE(IGNORE) WHERE NEW.tested_tree IS NULL AND NEW.obstacle IS NULL;
  INSERT INTO tested_trees VALUES (
    stillgreen_receipt_column(NEW.payload_json, 'id'), stillgreen_receipt_column(NEW.payload_json, 'run_id'),
    NEW.tested_tree, NEW.obstacle, stillgreen_receipt_column(NEW.payload_json, 'created_at'));
END;

-- However a receipt arrives, it must be valid and say what the rows say.
CREATE TRIGGER standard_code_deliveries_guard BEFORE INSERT ON standard_code_deliveries BEGIN
  SELECT stillgreen_align(NEW.payload_json, ({evidence
    stillgreen_receipt_column(NEW.payload_json, 'run_id');
    stillgreen_receipt_column(NEW.payload_json, 'final_checkpoint_id');
    stillgreen_receipt_column(NEW.payload_json, 'job_ids_json')}));
  {require_open_run standard_code_deliveries}
  SELECT stillgreen_require('standard_code_deliveries.event_sequence', max(sequence) + 1, NEW.event_sequence)
  FROM events WHERE run_id = NEW.run_id;
END;

-- A tree is noted with its receipt, and can neither be added later nor replaced.
CREATE TRIGGER tested_trees_guard BEFORE INSERT ON tested_trees BEGIN
  SELECT RAISE(ABORT, 'tested_trees is append-only: it has a row with this key already')
  FROM tested_trees WHERE receipt_id = NEW.receipt_id;
  SELECT stillgreen_require('tested_trees.receipt_id, by the latest event of the Run', (
    SELECT subject_id FROM events WHERE run_id = NEW.run_id AND type = 'standard_code.delivery_recorded'
      AND sequence = (SELECT max(sequence) FROM events WHERE run_id = NEW.run_id)), NEW.receipt_id);
END;

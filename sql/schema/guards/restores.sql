CREATE TRIGGER restores_guard BEFORE INSERT ON restores
BEGIN
  {require_open_run restores}
  SELECT
    stillgreen_require('restores.from_checkpoint_id',
      (SELECT id FROM checkpoints WHERE run_id = NEW.run_id ORDER BY rowid DESC LIMIT 1), NEW.from_checkpoint_id);
  SELECT
    stillgreen_require('restores.to_checkpoint_id: its Workspace',
      (SELECT workspace_id FROM runs WHERE id = NEW.run_id),
      (SELECT workspace_id FROM checkpoints JOIN runs ON runs.id = run_id WHERE checkpoints.id = NEW.to_checkpoint_id))
  -- A folder that has been moved is in a new Workspace, and keeps its checkpoints.
  WHERE NOT EXISTS (
    SELECT 1 FROM checkpoints JOIN runs ON runs.id = run_id
    WHERE checkpoints.id = NEW.to_checkpoint_id AND root_sha256 = (SELECT root_sha256 FROM runs WHERE id = NEW.run_id));
END;

CREATE TRIGGER restore_endings_guard BEFORE INSERT ON restore_endings
BEGIN
  SELECT
    stillgreen_require('restore_endings.restore_id: its Run', NEW.run_id, (SELECT run_id FROM restores WHERE id = NEW.restore_id)),
    stillgreen_require('restore_endings.checkpoint_id: its Run', NEW.run_id, (SELECT run_id FROM checkpoints WHERE id = NEW.checkpoint_id));
END;

-- name: event_with_link
SELECT 1 FROM events WHERE chain_sha256 = ?;

-- name: event_count
SELECT coalesce(max(position), 0) FROM events;

-- name: events
SELECT * FROM events ORDER BY position;

-- name: objects
SELECT sha256, size, content FROM objects;

-- name: missing_objects
SELECT DISTINCT sha256, run_id FROM needed_objects WHERE sha256 NOT IN (SELECT sha256 FROM objects);

-- name: link_counts
SELECT contents_sha256, count(*) FROM object_links GROUP BY 1;

-- name: kept_contents
SELECT DISTINCT contents_sha256 FROM kept_checkpoints;

-- name: schema_object
SELECT 1 FROM main.sqlite_schema WHERE name = ?;

-- name: any_schema_object
SELECT 1 FROM main.sqlite_schema;

-- name: inventory
SELECT inventory_json FROM main.schema_versions WHERE version = ?;

-- name: schema_objects
SELECT name, type, tbl_name, sql FROM main.sqlite_schema WHERE sql IS NOT NULL;

-- name: temporary_objects
SELECT type, name, tbl_name FROM sqlite_temp_schema;

-- name: definitions
SELECT lower(name), sql FROM main.sqlite_schema WHERE sql IS NOT NULL;

-- name: object_exists
SELECT 1 FROM objects WHERE sha256 = ?;

-- name: object_content
SELECT content FROM objects WHERE sha256 = ?;

-- name: unneeded_objects
SELECT count(*), coalesce(sum(length(content)), 0)
FROM objects
WHERE sha256 NOT IN (SELECT sha256 FROM needed_objects);

-- name: delete_unneeded_objects
DELETE FROM objects WHERE sha256 NOT IN (SELECT sha256 FROM needed_objects);

-- The latest receipt that meets the condition, with its Run's present binding.
SELECT receipt.id, receipt.payload_json, {binding}, run.root
FROM standard_code_deliveries AS receipt
CROSS JOIN runs AS run ON run.id = receipt.run_id
CROSS JOIN run_bindings AS binding
  ON binding.run_id = run.id AND binding.number = (SELECT max(number) FROM run_bindings WHERE run_id = run.id)
WHERE {condition}
ORDER BY receipt.event_sequence DESC
LIMIT 1

// The parts of openapi.json that the page reads.

type Verdict = "passed" | "failed" | "partial" | "not_run" | "blocked" | "stale";

interface Grant {
  scope: "read" | "control" | "approve";
  only_run_id: string | null;
}
interface Run {
  id: string;
  state: string;
  run_number: number;
  base_commit: string;
  drydock_branch: string | null;
}
interface Overview {
  run: Run;
  name: string;
  status: Verdict;
  has_failure: boolean;
  reason_code: string | null;
  revision_sha256: string | null;
  changed_count: number | null;
  last_sequence: number;
  last_event_at: string;
}
interface Job {
  id: string;
  check_name: string | null;
  command: string;
  state: string;
  seconds: number | null;
  started_at: string;
  job_number: number;
  stdout_sha256: string | null;
  stderr_sha256: string | null;
}
interface ChangedFile {
  path?: string;
  file_url?: string;
  committed: boolean;
  index_changed: boolean;
  worktree_changed: boolean;
  untracked: boolean;
  conflicted: boolean;
}
interface DeliveryReport {
  id: string;
  status: Verdict;
  receipt_status: Verdict;
  receipt_sha256: string;
  created_at: string;
  base_commit: string;
  diff: { files: ChangedFile[] };
  observation: { reason_code?: string };
}
interface Change {
  path: string;
  difference: string;
  renamed_from?: string | null;
}
interface CitedJob {
  job: Job;
  conclusion: Verdict;
  outcome: string;
}
interface Account {
  report: DeliveryReport;
  has_failure: boolean;
  headline: string;
  jobs: CitedJob[];
  notes: string[];
  changed_since: Change[];
  changed_from_base: Change[];
  next: string | null;
}
interface FileView {
  mode: string | null;
  base_mode: string | null;
  diff: string | null;
  withheld: string | null;
}
interface Checkpoint {
  id: string;
  head_commit: string;
  created_at: string;
  incomplete_reason_sha256: string[];
}
interface Timeline {
  checkpoints: Checkpoint[];
  restores: { kind: string; created_at: string; checkpoint_after_id: string | null }[];
  receipts: { receipt_status: Verdict; final_checkpoint_id: string; created_at: string }[];
}
interface Restoration {
  current_checkpoint_id: string;
  files: Change[];
  index_changes: number;
  left_alone: string[];
  not_restored: string[];
  cautions: string[];
}
interface Attempt {
  id: string;
  result: string;
  reason: string | null;
  url: string | null;
  created_at: string;
}
interface IntentState {
  digest: string;
  state: string;
  description: string[];
  created_at: string;
  attempts: Attempt[];
  intent: { operation: string; target: string; target_id: number };
}

/** A screen. `refresh` is called every second, and redraws only what has changed. */
interface View {
  element: HTMLElement;
  refresh(): Promise<void>;
}

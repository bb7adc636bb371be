//! The rules that span fields. Those of a single value are in its type.

use std::fmt::Display;

use crate::{
    ChangedFile, Checkpoint, Diff, Digest, Invalid, JobState, MAX_CHANGED_FILES, MAX_LIST_ITEMS,
    Observation, RecoveryLevel, Report, Safeguards, Status, Stream, Time, Verification,
    receipt::request::receipt_id, verdict::conclusion,
};

pub(crate) fn check(report: &Report) -> Result<(), Invalid> {
    equal("id", &receipt_id(report.operation_key_sha256), &report.id)?;
    equal("status", report.receipt_status, report.status)?;
    equal("verified", report.status == Status::Passed, report.verified)?;
    at_least("event_sequence", 1, report.event_sequence)?;
    known_time("created_at", report.created_at)?;
    require!(report.observation == Observation::EMPTY, "observation: must be empty when stored");
    require!(report.safeguards == Safeguards::default(), "safeguards: all must be false");

    let binding = &report.binding;
    at_least("binding.drydock_generation", 1, binding.drydock_generation)?;
    at_least("binding.permission_revision", 1, binding.permission_revision)?;
    at_least("binding.supervisor_mutation_epoch", 0, binding.supervisor_mutation_epoch)?;

    within("diff", check_diff(&report.diff))?;
    equal("head_commit", &report.final_checkpoint.head_commit, &report.head_commit)?;
    within("final_checkpoint", check_checkpoint(&report.final_checkpoint))?;

    require!(
        report.declaration.is_none() || report.verifications.is_empty(),
        "declaration: cannot stand together with jobs"
    );
    at_most("verifications", MAX_LIST_ITEMS, &report.verifications)?;
    unique("verifications", report.verifications.iter().map(|job| &job.job_id))?;
    for (at, job) in report.verifications.iter().enumerate() {
        within(format_args!("verifications[{at}]"), check_job(job, report))?;
    }

    at_most("uncovered_items", MAX_LIST_ITEMS, &report.uncovered_items)?;
    for item in &report.uncovered_items {
        equal("uncovered_items: summary_sha256", Digest::of(&*item.summary), item.summary_sha256)?;
    }

    let (status, reasons) = conclusion::judge(report);
    equal("receipt_status", status, report.receipt_status)?;
    let codes =
        |reasons: &[crate::Grounds]| reasons.iter().map(|it| it.code.as_str()).collect::<Vec<_>>();
    require!(
        reasons.iter().map(|it| it.code).eq(report.reasons.iter().map(|it| it.code)),
        "reasons: expected {:?}, got {:.400}",
        codes(&reasons),
        format!("{:?}", codes(&report.reasons))
    );
    for (expected, actual) in reasons.iter().zip(&report.reasons) {
        equal("reasons: provenance_sha256", expected.provenance_sha256, actual.provenance_sha256)?;
    }
    Ok(())
}

fn check_diff(diff: &Diff) -> Result<(), Invalid> {
    at_least("bytes", 0, diff.bytes)?;
    at_most("files", MAX_CHANGED_FILES, &diff.files)?;
    unique("files", diff.files.iter().map(|file| file.path_sha256))?;
    for (at, file) in diff.files.iter().enumerate() {
        within(format_args!("files[{at}]"), check_file(file))?;
    }
    let claimed = [
        ("changed_count", diff.changed_count),
        ("tracked_count", diff.tracked_count),
        ("committed_count", diff.committed_count),
        ("index_count", diff.index_count),
        ("worktree_count", diff.worktree_count),
        ("untracked_count", diff.untracked_count),
        ("conflict_count", diff.conflict_count),
        ("redacted_count", diff.redacted_count),
    ];
    claimed
        .into_iter()
        .zip(Diff::count(&diff.files))
        .try_for_each(|((name, claimed), counted)| equal(name, counted, claimed))
}

fn check_file(file: &ChangedFile) -> Result<(), Invalid> {
    equal("path_redacted", file.path.is_none(), file.path_redacted)?;
    require!(
        file.file_url.is_some() == file.path.is_some(),
        "file_url: must be present exactly when the path is"
    );
    match &file.path {
        Some(path) => equal("path_sha256", Digest::of(&**path), file.path_sha256),
        None => Ok(()),
    }
}

fn check_checkpoint(checkpoint: &Checkpoint) -> Result<(), Invalid> {
    let gaps = &checkpoint.incomplete_reason_sha256;
    at_most("incomplete_reason_sha256", MAX_LIST_ITEMS, gaps)?;
    require!(
        gaps.is_empty() == (checkpoint.recovery_level == RecoveryLevel::Complete),
        "incomplete_reason_sha256: must be empty exactly when recovery is complete"
    );
    known_time("created_at", checkpoint.created_at)?;
    let expected = checkpoint.parts().revision(checkpoint.freshness());
    equal("revision_sha256", expected, checkpoint.revision_sha256)
}

fn check_job(job: &Verification, report: &Report) -> Result<(), Invalid> {
    require!(
        job.reason_code.job_conclusion() == Some(job.conclusion),
        "conclusion: a job cannot be {} for the reason {}",
        job.conclusion,
        job.reason_code
    );
    at_least("permission_revision", 1, job.permission_revision)?;
    at_least("retry_count", 0, job.retry_count)?;
    at_least("stdout_observed_bytes", 0, job.stdout_observed_bytes)?;
    at_least("stderr_observed_bytes", 0, job.stderr_observed_bytes)?;
    check_job_times(job)?;

    at_most("artifacts", 4, &job.artifacts)?;
    unique("artifacts", job.artifacts.iter().map(|artifact| &artifact.id))?;
    for artifact in &job.artifacts {
        let stream_digest = match artifact.stream {
            Stream::Stdout => job.stdout_sha256,
            Stream::Stderr => job.stderr_sha256,
        };
        equal("artifacts: sha256", stream_digest, artifact.sha256)?;
        at_least("artifacts: size_bytes", 1, artifact.size_bytes)?;
    }
    if !matches!(job.conclusion, Status::Partial | Status::Stale) {
        require!(!job.output_truncated, "output_truncated: the job must be partial or stale");
        require!(job.has_all_artifacts(), "artifacts: a stream that was written has none");
    }

    let is_current = job.revision_sha256 == report.final_checkpoint.revision_sha256;
    if job.conclusion == Status::Passed {
        let binding = &report.binding;
        equal("state", JobState::Completed, job.state)?;
        require!(job.exit_code == Some(0), "exit_code: must be 0 for a passed job");
        equal("tree_reaped", true, job.tree_reaped)?;
        equal("current_revision", true, job.current_revision)?;
        equal("permission_revision", binding.permission_revision, job.permission_revision)?;
        equal("backend", &binding.backend, &job.backend)?;
        equal(
            "backend_generation_sha256",
            binding.backend_generation_sha256,
            job.backend_generation_sha256,
        )?;
    }
    equal("current_revision", is_current, job.current_revision)
}

fn check_job_times(job: &Verification) -> Result<(), Invalid> {
    job.started_at.map_or(Ok(()), |time| known_time("started_at", time))?;
    match (job.started_at, job.completed_at) {
        (Some(start), Some(end)) => {
            require!(start <= end, "completed_at: {end} is before the start, {start}");
        }
        (None, Some(_)) => return Err(Invalid("completed_at: needs started_at".into())),
        (_, None) => {
            require!(!job.state.has_ended(), "completed_at: required once a job has ended");
        }
    }
    Ok(())
}

fn within(field: impl Display, result: Result<(), Invalid>) -> Result<(), Invalid> {
    result.map_err(|broken| Invalid(format!("{field}.{broken}")))
}

fn equal<T: PartialEq + Display>(field: &str, expected: T, actual: T) -> Result<(), Invalid> {
    if expected == actual { Ok(()) } else { Err(Invalid::mismatch(field, expected, actual)) }
}

fn at_least(field: &str, least: i64, actual: i64) -> Result<(), Invalid> {
    require!(actual >= least, "{field}: expected at least {least}, got {actual}");
    Ok(())
}

pub(crate) fn at_most<T>(field: &str, most: usize, items: &[T]) -> Result<(), Invalid> {
    require!(items.len() <= most, "{field}: expected at most {most}, got {}", items.len());
    Ok(())
}

fn known_time(field: &str, time: Time) -> Result<(), Invalid> {
    require!(time != Time::ZERO, "{field}: must not be the zero time");
    Ok(())
}

fn unique<T: Ord + Display>(field: &str, keys: impl Iterator<Item = T>) -> Result<(), Invalid> {
    let mut keys: Vec<T> = keys.collect();
    keys.sort_unstable();
    match keys.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Invalid(format!("{field}: {} is listed twice", pair[0]))),
        None => Ok(()),
    }
}

//! Checks a correction from files alone. It is no authority, and no proof of what a forge shows
//! now.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use stillgreen_ledger::{Kind, Result, files::require_private};
use stillgreen_protocol::{
    Digest, Invalid, parse_json, parse_json_object,
    publication::{
        Action, CommentEdit, ExpectedComment, Intent, OldComment, TimelineProfile, object_digest,
    },
};

const LARGEST_INPUT: u64 = 32 << 20;

/// A file that only the user can read, at an absolute path, with the digest of its bytes.
pub struct InputFile {
    pub path: PathBuf,
    pub sha256: Digest,
}

pub struct CorrectionFiles {
    pub plan: InputFile,
    pub before: InputFile,
    pub after: InputFile,
    pub old_comment: InputFile,
    pub new_comment: InputFile,
    pub approval: InputFile,
    /// A new file, for the finding.
    pub output: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    approved: bool,
    operation: String,
    /// The object digest of the readback in which the comment was found wrong.
    baseline_sha256: Digest,
    old_expected: OldComment,
    new_expected: ExpectedComment,
    timeline_profile: TimelineProfile,
    provider_version: String,
    ordinary_patch: bool,
}

impl CorrectionFiles {
    /// Writes the finding, and returns it.
    pub fn verify(&self) -> Result<Value> {
        let files = [
            ("plan", &self.plan),
            ("before", &self.before),
            ("after", &self.after),
            ("old_comment", &self.old_comment),
            ("new_comment", &self.new_comment),
            ("approval", &self.approval),
        ];
        let objects =
            files.iter().map(|(name, file)| Ok((name.to_string(), read(&file.path, file.sha256)?)));
        let objects = objects.collect::<Result<Map<_, _>>>()?;
        let problem = judge(&objects).err().map(|it| it.0);
        let file_digests = files.map(|(name, file)| (name.into(), json!(file.sha256)));
        let object_digests =
            objects.iter().map(|(name, object)| (name.clone(), json!(object_digest(object))));
        let finding = json!({
            "result": if problem.is_none() { "verified" } else { "failed" },
            "problem": problem,
            "authorizes": "nothing",
            "file_sha256": Map::from_iter(file_digests),
            "canonical_object_sha256": Map::from_iter(object_digests),
        });
        let cannot = |error| {
            Kind::Precondition
                .because(format!("cannot write {}: {error}", self.output.display()))
                .hint("name a new file")
        };
        writeln!(fs::File::create_new(&self.output).map_err(cannot)?, "{finding:#}")
            .map_err(cannot)?;
        Ok(finding)
    }
}

fn read(path: &Path, expected: Digest) -> Result<Value> {
    let refusal = |why: &dyn std::fmt::Display| {
        Kind::Invalid.because(format!("cannot use {}: {why}", path.display()))
    };
    let metadata = require_private(path)?;
    if !path.is_absolute() || !metadata.is_file() || metadata.len() > LARGEST_INPUT {
        return Err(refusal(&"an input is an absolute path to a file of at most 32 MiB"));
    }
    let bytes = fs::read(path).map_err(|it| refusal(&it))?;
    if Digest::of(&bytes) != expected {
        return Err(refusal(&Invalid::mismatch(
            "the digest of its bytes",
            expected,
            Digest::of(&bytes),
        )));
    }
    parse_json_object(&bytes).map_err(|it| refusal(&it))
}

fn judge(objects: &Map<String, Value>) -> Result<(), Invalid> {
    let json = |name: &str| objects[name].to_string().into_bytes();
    let intent = Intent::parse(&json("plan"))?;
    let Action::Correction { old_expected, new_expected, comment_id, actor_id } =
        Action::of(&intent)?
    else {
        return Err(Invalid("the plan is not a correction".into()));
    };
    let approval: Approval =
        parse_json(&json("approval")).map_err(|broken| Invalid(format!("approval: {broken}")))?;
    let (before, after) = (
        readback(&objects["before"], &objects["plan"])?,
        readback(&objects["after"], &objects["plan"])?,
    );
    let (old_body, new_body) = (&old_expected.body, &new_expected.body());
    let place = json!([
        before["repository"]["full_name"],
        before["pull"]["number"],
        before["pull"]["head"]["sha"]
    ]);
    let rules = [
        (
            approval.approved && approval.operation == "same_comment_correction",
            "the approval is not of a same_comment_correction",
        ),
        (approval.ordinary_patch, "the approval lacks ordinary_patch"),
        (
            (&approval.old_expected, &approval.new_expected) == (&old_expected, &new_expected),
            "the approval is of other documents than the plan's",
        ),
        (
            approval.baseline_sha256 == object_digest(&objects["before"]),
            "the approval is of another baseline",
        ),
        (objects["old_comment"] == json!({"body": old_body}), "the old comment is not the plan's"),
        (objects["new_comment"] == json!({"body": new_body}), "the new comment is not the plan's"),
        (
            intent.target_id == comment_id
                && (&intent.target, &intent.source_sha)
                    == (&new_expected.repository, &new_expected.head),
            "the plan contradicts itself",
        ),
        (
            place == json!([intent.target, new_expected.pull, intent.source_sha]),
            "the readback is of another repository, pull request or head",
        ),
    ];
    if let Some((_, broken)) = rules.into_iter().find(|(holds, _)| !holds) {
        return Err(Invalid(broken.into()));
    }
    approval.timeline_profile.check_version(Some(&approval.provider_version))?;
    CommentEdit { comment_id, actor_id, old_body, new_body }.verify(
        &before,
        &after,
        approval.timeline_profile,
    )
}

/// A capture may wrap its readback in an envelope, beside the plan and the Issue's timeline.
fn readback(input: &Value, plan: &Value) -> Result<Value, Invalid> {
    let Some(snapshot) = input["source_snapshot"].as_object() else { return Ok(input.clone()) };
    if input["plan"] != *plan {
        return Err(Invalid("an envelope's plan is not the plan given".into()));
    }
    let timeline = input
        .get("source_issue_timeline")
        .map(|it| ("source_issue_timeline".to_owned(), it.clone()));
    Ok(snapshot.clone().into_iter().chain(timeline).collect())
}

//! The in-toto Statement: this git tree passed, or failed, these checks.

use serde::Serialize;
use serde_json::{Value, json};
use stillgreen_ledger::{Attestable, Job};
use stillgreen_protocol::{CommitId, Digest, Invalid, Receipt, Status, TreeId, parse_json};

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "https://in-toto.io/attestation/test-result/v0.1";

/// What a statement says, once it is known to agree with itself.
#[derive(Serialize)]
pub struct Claim {
    pub receipt_status: Status,
    pub tree: TreeId,
    pub commit: Option<CommitId>,
    pub commands: Vec<String>,
    pub receipt_sha256: String,
    pub ledger_head: Digest,
}

/// The predicate's third result, WARNED, is a kind of pass, so no other status may take it.
fn result(receipt: &Receipt) -> Option<&'static str> {
    match receipt.receipt_status {
        Status::Passed => Some("PASSED"),
        _ => receipt.has_failure().then_some("FAILED"),
    }
}

pub fn statement(Attestable { receipt, jobs, tree, commit, ledger_head }: &Attestable) -> Value {
    let mut digest = json!({"gitTree": tree});
    commit.iter().for_each(|commit| digest["gitCommit"] = json!(commit));
    let names = |passed: bool| {
        jobs.iter().filter(|it| it.is_clean_pass() == passed).map(Job::name).collect::<Vec<_>>()
    };
    let commands: Vec<&String> = jobs.iter().map(|it| &it.command).collect();
    let annotations = json!({"receipt": receipt.json(), "ledger_head": ledger_head});
    json!({
        "_type": STATEMENT,
        "subject": [{"name": "source", "digest": digest, "annotations": annotations}],
        "predicateType": PREDICATE,
        "predicate": {
            "result": result(receipt),
            "configuration": [{
                "name": "stillgreen policy",
                "digest": {"sha256": receipt.binding.capability_generation_sha256},
                "annotations": {"commands": commands},
            }],
            "passedTests": names(true),
            "failedTests": names(false),
        },
    })
}

impl Claim {
    pub fn of(payload: &[u8]) -> Result<Self, Invalid> {
        let statement: Value = parse_json(payload)?;
        let (subject, predicate) = (&statement["subject"][0], &statement["predicate"]);
        let receipt = Receipt::parse(
            subject["annotations"]["receipt"].as_str().unwrap_or_default().as_bytes(),
        )?;
        let says = json!([statement["_type"], statement["predicateType"], predicate["result"]]);
        if says != json!([STATEMENT, PREDICATE, result(&receipt).unwrap_or_default()]) {
            return Err(Invalid(
                "the statement is not a test result that agrees with its receipt".into(),
            ));
        }
        let fields = json!([
            subject["digest"]["gitTree"],
            subject["digest"]["gitCommit"],
            predicate["configuration"][0]["annotations"]["commands"],
            subject["annotations"]["ledger_head"]
        ]);
        let (tree, commit, commands, ledger_head) = parse_json(fields.to_string().as_bytes())?;
        Ok(Self {
            receipt_status: receipt.receipt_status,
            tree,
            commit,
            commands,
            receipt_sha256: receipt.receipt_sha256.clone(),
            ledger_head,
        })
    }
}

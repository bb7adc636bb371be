use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::{Value, json};
use stillgreen_protocol::{
    ChangedFile, Declaration, Diff, Digest, Evidence, Finding, Freshness, Link, PolicyRecord,
    Receipt, ReceiptDraft, ReceiptState, RecordRequest, Report, Reruns, RevisionParts, Status,
    Summary, parse_json, printable_output,
    redact::{self, Redactor, Secrets},
    stored_digest_matches,
};
use strum::VariantArray;

fn first_policy() -> PolicyRecord {
    PolicyRecord {
        policy: Digest::of("policy"),
        last_adopted: None,
        adopted_by_main: None,
        accepted_in_place_of: Vec::new(),
        followed_branch: None,
        is_target: false,
    }
}

fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Any text, with much of what the rules look for.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "token",
        "API_key",
        "=",
        ":",
        " ",
        "/",
        "~/",
        "C:\\",
        "\\\\host\\",
        "sk-",
        "abcdefghijklmnop",
        "[REDACTED:x]",
        "\x1b[1m",
        "\x1b]",
        "\n",
        "\r",
        "\u{85}",
        "\u{2028}",
        "\u{3000}",
        "\"",
        "(",
        "<&>",
        "file://",
        "ſecret",
        ".",
    ];
    let piece = prop_oneof![8 => select(pieces.to_vec()).prop_map(String::from), 2 => any::<String>(), 1 => Just("界".repeat(250))];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn parts(manifest: &str) -> RevisionParts {
    let other = Digest::of("other");
    RevisionParts {
        manifest_sha256: Digest::of(manifest),
        index_sha256: other,
        root_fingerprint: other,
        root_path_sha256: other,
        head_commit: "a".repeat(40).parse().unwrap(),
        branch_sha256: other,
    }
}

fn rarely() -> impl Strategy<Value = bool> {
    prop::bool::weighted(0.08)
}

prop_compose! {
    /// A job's rows, and whether nothing at all is wrong with it.
    fn job()(
        state in prop_oneof![8 => Just("completed"), 1 => select(&["failed", "timed_out", "cancelled", "killed", "interrupted"][..])],
        faults in prop::array::uniform9(rarely()),
    ) -> (Value, bool) {
        let [running, old, disturbed, superseded, truncated, unreaped, unstored, other_epoch, other_policy] = faults;
        let (digest, time) = (Digest::of(state), "2027-01-01T00:00:00.120Z");
        let revision = parts(if old { "old" } else { "final" }).revision(Freshness::Revision);
        let output = json!({"sha256": (!unstored).then_some(digest), "observed_bytes": 9, "size_bytes": 9, "redacted": false});
        let result = json!({
            "state": state, "exit_code": i32::from(state != "completed"), "tree_reaped": !unreaped, "checkpoint_id": "c",
            "revision_sha256": revision, "disturbed": disturbed, "superseded": superseded, "output_truncated": truncated,
            "stdout": output, "stderr": output, "completed_at": time,
        });
        let job = json!({
            "spec_sha256": digest, "executable_sha256": digest, "environment_sha256": digest, "retry_count": 0,
            "permission_revision": 2 - i32::from(other_policy), "backend": "local", "backend_generation_sha256": Digest::of("other"),
            "mutation_epoch": 1 - i32::from(other_epoch), "checkpoint_id": "c", "revision_sha256": revision, "started_at": time,
            "result": (!running).then_some(result),
        });
        (job, state == "completed" && !faults.contains(&true))
    }
}

prop_compose! {
    /// A sealed receipt, and whether its evidence deserves a pass.
    fn receipt()(
        mut jobs in prop::collection::vec(job(), 0..3),
        declaration in prop::option::weighted(0.1, select(Declaration::VARIANTS)),
        uncovered in prop::option::weighted(0.2, awkward_text()),
        paths in prop::collection::btree_set(awkward_text(), 0..4),
        (incomplete, check_missing) in (rarely(), rarely()),
    ) -> (Receipt, bool) {
        jobs.retain(|_| declaration.is_none());
        jobs.iter_mut().enumerate().for_each(|(at, (job, _))| job["id"] = format!("job <{at}>").into());
        let deserves = !jobs.is_empty() && jobs.iter().all(|it| it.1) && uncovered.is_none() && !incomplete && !check_missing;
        let (other, last) = (Digest::of("other"), parts("final"));
        let rows = json!({
            "binding": {
                "run_id": "run..é", "mission_id": "m", "session_id": "s", "source_workspace_id": "w", "drydock_workspace_id": "d",
                "drydock_id": "d", "drydock_generation": 1, "preset_operation_sha256": other, "permission_snapshot_id": "p",
                "permission_revision": 2, "backend": "local", "backend_generation_sha256": other,
                "capability_generation_sha256": other, "supervisor_mutation_epoch": 1,
            },
            "base_commit": last.head_commit,
            "freshness": "revision",
            "checks": Vec::from_iter(check_missing.then(|| json!({"name": "auth:unit", "spec_sha256": other}))),
            "checkpoint": {
                "id": "c", "manifest_sha256": last.manifest_sha256, "index_sha256": other, "root_fingerprint": other,
                "root_path_sha256": other, "head_commit": last.head_commit, "branch_sha256": other,
                "revision_sha256": last.revision(Freshness::Revision), "recovery_level": if incomplete { "partial" } else { "complete" },
                "incomplete_reason_sha256": Vec::from_iter(incomplete.then_some(other)), "created_at": "2027-01-01T00:00:00Z",
            },
            "jobs": Vec::from_iter(jobs.into_iter().map(|it| it.0)),
        });
        let file = |name: &String| {
            let (path, file_url) = Link::to_file(name.as_bytes(), &"d".parse().unwrap(), &"c".parse().unwrap()).unzip();
            ChangedFile {
                path_redacted: path.is_none(), path, path_sha256: Digest::of(name), file_url,
                tracked: true, committed: false, index_changed: true, worktree_changed: false, untracked: false, conflicted: false,
            }
        };
        let draft = ReceiptDraft {
            request: RecordRequest { operation_key: "k".into(), declaration, uncovered_items: Vec::from_iter(uncovered), ..RecordRequest::default() },
            diff: Diff::new(other, 1, paths.iter().map(file).collect()),
            event_sequence: 7,
            created_at: "2027-01-01T00:00:01Z".parse().unwrap(),
        };
        let evidence = || serde_json::from_value::<Evidence>(rows.clone()).unwrap();
        let receipt = evidence().seal(draft).unwrap();
        evidence().check_alignment(&receipt).unwrap();
        (receipt, deserves)
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_cleans_to_a_valid_summary(text in awkward_text()) {
        let summary = redact::summary(&text);
        prop_assert_eq!(summary.parse::<Summary>(), Ok(summary));
    }

    #[test]
    fn no_output_can_steer_a_terminal(text in awkward_text()) {
        prop_assert!(!printable_output(text.as_bytes()).contains(|it: char| it.is_control() && it != '\n' && it != '\t'));
    }

    #[test]
    fn a_secret_is_removed_however_it_is_split(
        secret in select(&[
            "exact-HIDDEN",
            "two\nHIDDEN",
            concat!("ghp", "_HIDDEN0123456789abcdefghij"),
            "\x1b[1mpassword\x1b[0m: HID\x1b[1mHIDDEN1",
            "https://user:HIDDEN@host",
            "Authorization: Bearer HIDDEN0123",
            "password=HIDDEN",
            "-----BEGIN EC PRIVATE KEY-----\nHIDDEN\nHIDDEN\n-----END EC PRIVATE KEY-----",
        ][..]),
        // Also where a line grows too long to be held whole.
        padding in prop_oneof![0..20_usize, 57_300..57_360_usize, 65_490..65_560_usize],
        rest in select(&[0, 9000][..]),
        cuts in prop::collection::vec(any::<Index>(), 0..4),
    ) {
        let text = format!("{} {secret} after{}\n", ".".repeat(padding), ".".repeat(rest));
        let mut cuts: Vec<usize> = cuts.iter().map(|it| padding + it.index(secret.len() + 2)).chain([0, text.len() - 1, text.len()]).collect();
        cuts.sort();
        let variables = [(&b"MY_TOKEN"[..], &b"exact-HIDDEN"[..]), (b"SIGNING_KEY", b"two\nHIDDEN")];
        let mut redactor = Redactor::new(Secrets::of_environment(variables));
        let mut output: Vec<u8> = cuts.windows(2).flat_map(|it| redactor.push(&text.as_bytes()[it[0]..it[1]])).collect();
        output.extend(redactor.finish());
        let output = String::from_utf8(output).unwrap();
        prop_assert!(!output.contains("HIDDEN") && output.contains("[REDACTED:") && output.contains(" after"));
        prop_assert_eq!(output.matches('.').count(), padding + rest);
    }

    #[test]
    fn any_evidence_seals_to_a_valid_receipt_that_passes_only_if_nothing_is_wrong((receipt, deserves) in receipt()) {
        prop_assert_eq!(&Receipt::parse(receipt.json().as_bytes()).unwrap(), &receipt);
        prop_assert_eq!(receipt.receipt_status == Status::Passed, deserves);
    }

    #[test]
    fn any_changed_byte_is_refused((receipt, _) in receipt(), changes in prop::collection::vec((any::<Index>(), 1..=255_u8), 8)) {
        for (at, flip) in changes {
            let mut bytes = receipt.json().as_bytes().to_vec();
            *at.get_mut(&mut bytes) ^= flip;
            prop_assert!(Receipt::parse(&bytes).is_err() && !stored_digest_matches(&bytes));
        }
    }

    #[test]
    fn a_live_report_is_its_receipt_with_three_fields_replaced((receipt, _) in receipt(), manifest in select(&["final", "edited"][..])) {
        let state = ReceiptState::new(receipt.clone(), &receipt.binding, first_policy(), Reruns::Harmless);
        let finding = Finding::Seen { parts: parts(manifest).into(), upstream_policy: None };
        let live = state.project(&finding, receipt.created_at);
        let status = if manifest == "final" { receipt.receipt_status } else { Status::Stale };
        let expected = Report { status, verified: status == Status::Passed, observation: live.observation.clone(), ..Report::clone(&receipt) };
        prop_assert_eq!(serde_json::from_str::<Report>(&live.json()).unwrap(), expected);
        prop_assert_eq!(Receipt::digest_of(live.json().as_bytes()).unwrap().hex(), &*receipt.receipt_sha256);
    }
}

#[test]
fn ordinary_output_is_left_alone() {
    let variables = [
        ("PWD", "/home/someone"),
        ("GIT_AUTHOR_NAME", "Somebody Else"),
        ("SSH_AUTH_SOCK", "/run/agent"),
        ("TOKEN", "short"),
    ];
    let secrets =
        Secrets::of_environment(variables.map(|(name, value)| (name.as_bytes(), value.as_bytes())));
    let output = "/home/someone/src/lib.rs:3: let token = lexer.next_token();\nSomebody Else /run/agent short git@host:repo\n";
    assert_eq!(secrets.redact(output), output);
}

#[test]
fn deep_nesting_is_refused_and_overflows_no_stack() {
    let deep = "[".repeat(1 << 20);
    for json in [deep.clone(), format!(r#"{{"id":{deep}"#), format!(r#"{{"unknown":{deep}"#)] {
        assert!(Receipt::parse(json.as_bytes()).is_err());
        assert!(parse_json::<Evidence>(json.as_bytes()).is_err());
        assert!(parse_json::<serde_json::Value>(json.as_bytes()).is_err());
        assert!(parse_json::<serde::de::IgnoredAny>(json.as_bytes()).is_err());
    }
}

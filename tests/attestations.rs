use crate::support::{Project, Run, tool};

const VERIFY: &str = "attest verify ~/attestation --public-key ~/public.pem";

#[test]
fn an_attestation_holds_only_for_its_key_its_bytes_and_its_tree() {
    let project = Project::passing();
    project.write("README", "edited").stillgreen("attest").refuses("the report is stale");
    project.sh("stillgreen verify; stillgreen attest > ~/attestation; stillgreen attest key > ~/public.pem");
    assert!(
        project.stillgreen(&format!("{VERIFY} --json")).exits(0).json()["claim"]["commit"]
            .is_null()
    );
    project.stillgreen(&format!("{VERIFY} --commit HEAD")).exits(1).says("the attested tree");
    project
        .commit()
        .stillgreen(&format!("{VERIFY} --commit HEAD"))
        .is("passed")
        .says("grep -q good");

    project.sh("stillgreen attest --commit HEAD > ~/attestation");
    let claim = project.stillgreen(&format!("{VERIFY} --json")).json()["claim"].take();
    assert_eq!(claim["commit"], project.sh("git rev-parse HEAD"));
    project.stillgreen(&format!("audit --expect {}", claim["ledger_head"])).exits(0);
    project.sh(r#"sed -i 's/"payload":"e/"payload":"f/' ~/attestation"#);
    project.stillgreen(VERIFY).exits(1).says("has not signed");

    project
        .write("src/lib.txt", "bad")
        .sh("stillgreen verify || stillgreen attest > ~/attestation");
    project.stillgreen(VERIFY).is("failed");
    project.sh("STILLGREEN_HOME=~/other stillgreen attest key > ~/public.pem");
    project.stillgreen(VERIFY).exits(1).says("has not signed");
    project.write("src/lib.txt", "good").write(".env", "KEY=1").stillgreen("verify").is("partial");
    project.stillgreen("attest").refuses("the report is partial");
}

#[test]
#[ignore = "needs the verifiers of .ci/install-tools"]
fn an_independent_verifier_agrees() {
    let project = Project::passing();
    project.sh("openssl genpkey -algorithm ed25519 -out ~/key.pem; openssl pkey -in ~/key.pem -pubout > ~/public.pem
        stillgreen attest --key ~/key.pem > ~/attestation; stillgreen attest key --key ~/key.pem | cmp - ~/public.pem");
    let verify = || {
        let mut python = project.command(tool("python/bin/python"));
        python
            .args(["-c", include_str!("verify_attestation.py")])
            .args(["attestation", "public.pem"].map(|it| project.outside(it)))
            .run()
    };
    assert_eq!(verify().line(), project.sh("echo PASSED $(git rev-parse HEAD^{tree} HEAD) test"));
    project.sh("stillgreen attest > ~/attestation");
    verify().exits(1).says("VerificationError");
}

//! Secrets stay out of the ledger and off every surface. No value here is a real one.

use crate::support::{Project, Run};

const VALUE: &str = concat!("q7Lm2xV9rT4w", "Z8kB3nH6Yc5Jd1Pf");

#[test]
fn credential_files_are_withheld_and_test_settings_are_not() {
    let project = Project::passing();
    project.write(".env", "APP_URL=http://localhost:8000\n");
    project.write(".env.test", "PORT=3000\nAPI_KEY=dummy\n").stillgreen("verify").is("passed");
    project
        .write(".envrc", format!("export DEPLOY_TOKEN={VALUE}\n"))
        .write(".env~", format!("A={VALUE}\n"))
        .write("ops/registry.json", format!(r#"{{"auths": {{"r": {{"auth": "{VALUE}"}}}}}}"#))
        .stillgreen("verify")
        .is("partial")
        .says(".envrc is a credential");
    project.stillgreen("run delivery patch").exits(0).says("PORT=3000").never_says(VALUE);
    assert!(project.has_stored("PORT=3000") && !project.has_stored(VALUE));
}

#[test]
fn values_from_ignored_dotenv_files_are_removed_wherever_the_check_finds_them() {
    for (dir, file) in [
        (".", ".env"),
        (".", "packages/@shop/api/.env.local"),
        ("a/b/c/d/e", "a/b/c/d/e/config/service.env"),
        ("a/b/c/d/e", "a/b/c/d/.envrc"),
    ] {
        let project = Project::new();
        let path = project.root.join(file);
        let run =
            format!(". {}; echo $REGION $MAIL_KEY; echo $MAIL_KEY | cut -c-12", path.display());
        project
            .write("stillgreen.toml", format!("[checks.test]\ndir = '{dir}'\nrun = '{run}'\n"))
            .write(format!("{dir}/kept"), "")
            .write(".gitignore", "*.env\n.env*\n")
            .write(file, format!("REGION=north-coast-1\nexport MAIL_KEY='{VALUE}'\n"))
            .commit();
        let shown = "north-coast-1 [REDACTED:secret]\n[REDACTED:secret]";
        project.stillgreen("verify").is("passed").never_says(&VALUE[..12]);
        project.stillgreen("job output test").exits(0).says(shown);
        project.at(dir).stillgreen(&format!("job run -- true {VALUE}")).exits(0);
        assert!(!project.has_stored(&VALUE[..12]), "{file}");
    }
}

#[test]
fn values_from_files_that_the_check_writes_or_that_are_one_password_are_not_stored() {
    for run in [
        "echo MAIL_KEY=$(cat ~/vault) > .env; . ./.env; echo got $MAIL_KEY; echo $MAIL_KEY >&2",
        "mkdir db; cp ~/vault db/password.txt; echo got $(cat db/password.txt)",
    ] {
        let project = Project::with_checks(&[("test", run)]);
        project.write(".gitignore", ".env\ndb\n").write("../vault", VALUE).commit();
        project.stillgreen("verify").is("passed");
        project.stillgreen("job output test").exits(0).says("got [REDACTED:secret]");
        assert!(!project.has_stored(VALUE), "{run}");
    }
}

#[test]
fn a_dotenv_that_is_a_link_a_pipe_or_a_folder() {
    let project = Project::with_checks(&[("test", ". ./.env.local; echo $MAIL_KEY")]);
    project.write(".gitignore", ".env*\n").write("../shared", format!("MAIL_KEY={VALUE}")).commit();
    project.sh("ln -s ~/shared .env.local; mkfifo .envrc; mkdir .env");
    project.stillgreen("verify").is("passed").says("[REDACTED:secret]").never_says(VALUE);
}

#[test]
fn a_command_line_and_coloured_output_lose_their_secrets_but_a_failure_stays_readable() {
    let project = Project::with_checks(&[(
        "test",
        "grep --color=always -e pass -e q7 ~/log; echo 'token=COMMA != token=COLON'; exit 1",
    )]);
    project.write("../log", format!("password: {VALUE}\n"));
    project.stillgreen("verify").is("failed").never_says(&VALUE[2..]);
    project
        .stillgreen("job output test")
        .says("password: [REDACTED:secret]\ntoken=COMMA != token=COLON");
    project.stillgreen(&format!("job run -- true --password {VALUE} -u me:{VALUE}")).exits(0);
    assert!(project.has_stored("--password") && !project.has_stored(&VALUE[2..]));
}

#[test]
fn a_token_that_cannot_be_printed_is_revoked() {
    let project = Project::new();
    for options in ["> /dev/full", "--json > /dev/full", ">&-", "1< README"] {
        project.stillgreen(&format!("token create --scope read {options}")).refuses("cannot print");
    }
    let (_, unread) = std::io::pipe().unwrap();
    project.invocation("token create --scope read").stdout(unread).run().refuses("cannot print");
    let tokens = project.stillgreen("token list --json").json();
    let revoked: Vec<_> = tokens.as_array().unwrap().iter().map(|it| &it["revoked"]).collect();
    assert_eq!(revoked, [true; 5]);
}

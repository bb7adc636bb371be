//! The Delivery page in headless Chromium. The steps are in `browser/page.mjs`.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Gateway, Project, eventually, signal};

#[test]
#[ignore = "needs Chromium and Playwright from .ci/install-tools"]
fn the_delivery_page_in_a_browser() {
    let project =
        Project::with_checks(&[("test", "cat src/lib.txt; echo '<img src=x onerror=alert(1)>'")]);
    project
        .write("<img src=x onerror=alert(2)>.txt", "<script>alert(3)</script>\n")
        .stillgreen("verify")
        .is("passed");
    let Opened { gateway: _stops_it, link, .. } = open(&project);
    project.in_a_browser("page.mjs", &[&link, &project.token("read")]);
}

struct Opened {
    gateway: Gateway,
    link: String,
    /// All that the browser was given.
    argument: String,
}

fn open(project: &Project) -> Opened {
    project.write("../browser", "#!/bin/sh\necho \"$*\" > ~/new; mv ~/new ~/argument\n");
    project.sh("chmod +x ~/browser; rm -f ~/argument");
    let mut command = project.invocation("serve --open --listen 127.0.0.1:0 2>/dev/null");
    command.env("BROWSER", project.outside("browser")).stdout(Stdio::piped());
    let (child, client) = (command.spawn().unwrap(), Default::default());
    let mut gateway = Gateway { child, url: String::new(), token: String::new(), client };
    let mut lines = BufReader::new(gateway.child.stdout.take().unwrap()).lines();
    let mut after = |label| lines.next().unwrap().unwrap().strip_prefix(label).unwrap().to_owned();
    gateway.url = after("listening on ");
    let link = after("sign in at ");
    eventually("the browser has started", || project.outside("argument").exists());
    Opened { gateway, link, argument: project.read("../argument").trim_end().into() }
}

#[test]
fn the_sign_in_code_reaches_the_browser_in_a_private_file_that_does_not_stay() {
    let project = Project::passing();
    let files = || project.sh("find ~ -maxdepth 1 -name 'stillgreen-sign-in-*' -printf '%m %p'");
    project.sh("touch -d yesterday ~/stillgreen-sign-in-killed.html");
    let Opened { gateway, link, argument } = open(&project);
    let code = link.split_once("#code=").unwrap().1;
    assert!(!argument.contains(code) && project.read(&argument).contains(&link));
    assert_eq!(files(), format!("600 {argument}"));
    Gateway::send(gateway.request("POST", "/sign-in").json(&json!({ "code": code }))).data();
    assert_eq!(files(), "");

    let mut unused = open(&project).gateway;
    assert_ne!(files(), "");
    signal(&unused.child, Signal::TERM);
    assert!(unused.child.wait().unwrap().success());
    assert_eq!(files(), "");
}

#[test]
#[ignore = "needs Chromium from .ci/install-tools"]
fn a_browser_follows_the_private_file_and_is_signed_in() {
    let project = Project::passing();
    let Opened { gateway: _stops_it, argument, .. } = open(&project);
    let options = "--headless --no-sandbox --disable-background-networking --no-proxy-server";
    project.sh(&format!(
        "timeout 60 chromium {options} --virtual-time-budget=3000 --dump-dom {argument}"
    ));
    project.stillgreen("token list").exits(0).says("the Delivery page");
}

#[test]
fn the_page_has_a_strict_policy_and_another_site_gets_nothing() {
    let project = Project::passing();
    let gateway = project.serve("");
    let page = gateway.request("GET", "/").send().unwrap();
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(
        policy.starts_with("default-src 'none'")
            && !policy.contains("unsafe")
            && policy.contains("frame-ancestors 'none'")
    );
    let preflight = gateway
        .request("OPTIONS", "/api/v1/runs")
        .header("origin", "https://example.invalid")
        .send()
        .unwrap();
    assert!(
        preflight
            .headers()
            .keys()
            .all(|name| !name.as_str().starts_with("access-control") && name != "set-cookie")
    );
    let guess = json!({"code": "0".repeat(64)});
    Gateway::send(gateway.request("POST", "/sign-in").json(&guess)).fails(
        401,
        "POLICY_DENIED",
        "used, or has expired",
    );
}

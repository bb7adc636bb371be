//! The Delivery page in headless Chromium. The steps are in `browser/page.mjs`.

use std::io::{BufRead, BufReader};

use crate::support::{Gateway, Project};

#[test]
#[ignore = "needs Chromium and Playwright from .ci/install-tools"]
fn the_delivery_page_in_a_browser() {
    let project = Project::with_checks(&[(
        "test",
        "grep good src/lib.txt; echo '<img src=x onerror=alert(1)>'",
    )]);
    project
        .write("<img src=x onerror=alert(2)>.txt", "<script>alert(3)</script>\n")
        .stillgreen("verify")
        .is("passed");
    let mut command = project.invocation("serve --open --listen 127.0.0.1:0 2>/dev/null");
    let mut child =
        command.env("BROWSER", "true").stdout(std::process::Stdio::piped()).spawn().unwrap();
    let link = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .nth(1)
        .unwrap()
        .unwrap()
        .replace("sign in at ", "");
    let _stops_it =
        Gateway { child, url: String::new(), token: String::new(), client: Default::default() };
    project.in_a_browser("page.mjs", &[&link, &project.token("read")]);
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
    let guess = serde_json::json!({"code": "0".repeat(64)});
    Gateway::send(gateway.request("POST", "/sign-in").json(&guess)).fails(
        401,
        "POLICY_DENIED",
        "used, or has expired",
    );
}

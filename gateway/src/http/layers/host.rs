//! Refuses a foreign `Host`, so that a web page cannot reach the gateway by rebinding its own name.

use std::net::IpAddr;

use axum::http::{HeaderMap, header};
use stillgreen_ledger::{Kind, Result};

use crate::http::Options;

pub(super) fn check(options: &Options, headers: &HeaderMap) -> Result<()> {
    match headers.get(header::HOST).and_then(|it| it.to_str().ok()) {
        Some(host) if is_ours(options, host) => Ok(()),
        _ => Err(Kind::Denied
            .because("the Host header is not one of this gateway's names")
            .hint("serve with --allow-host NAME")),
    }
}

fn is_ours(options: &Options, host: &str) -> bool {
    let is_port = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let name =
        host.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(host, |(name, _)| name);
    let own = options.listen.ip();
    let is_own = |ip: IpAddr| ip.is_loopback() || ip == own || own.is_unspecified();
    name.trim_matches(['[', ']']).parse().is_ok_and(is_own)
        || name.eq_ignore_ascii_case("localhost")
        || options
            .hosts
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name) || it.eq_ignore_ascii_case(host))
}

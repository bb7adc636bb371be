//! `stillgreen serve`, which starts the HTTP server.

use std::{
    net::SocketAddr,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::json;
use stillgreen_ledger::{Kind, Result};

use super::{Answer, Context};
use crate::http::{Options, Server};

#[derive(clap::Args)]
pub(super) struct Serve {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878", value_parser = address)]
    listen: SocketAddr,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback without TLS, because a proxy in front provides it
    #[arg(long)]
    behind_proxy: bool,
    /// A name that clients may send as Host; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// How many checks may run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    max_jobs: u16,
    /// How many connections may be open at once
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u16).range(1..))]
    max_connections: u16,
    /// Serve a replica: never write, and never look at a worktree, so that every report is stale
    #[arg(long)]
    read_only: bool,
    /// Open the Delivery page in a browser, signed in with `control` by a link that works once
    #[arg(long, conflicts_with = "read_only")]
    open: bool,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let address = text.replacen("localhost:", "127.0.0.1:", 1).parse();
    address.map_err(|_| "expected an IP address and a port, such as 127.0.0.1:7878".into())
}

impl Serve {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let tls = self.tls_cert.zip(self.tls_key);
        if !self.listen.ip().is_loopback() && tls.is_none() && !self.behind_proxy {
            return Err(Kind::Invalid
                .because(format!(
                    "{} is beyond loopback, where tokens would travel in the clear",
                    self.listen
                ))
                .hint("add --tls-cert and --tls-key, or --behind-proxy"));
        }
        let options = Options {
            listen: self.listen,
            tls,
            hosts: self.allow_host,
            max_jobs: self.max_jobs.into(),
            max_connections: self.max_connections.into(),
            read_only: self.read_only,
        };
        let server = Server::bind(context.home.clone(), options)?;
        let url = server.url();
        let link = self.open.then(|| server.sign_in_link());
        context.show(&json!({ "url": url, "sign_in_link": link }), |_| {
            say!("listening on {url}");
            link.iter().for_each(|link| say!("sign in at {link}"));
        })?;
        match link.map(|link| server.sign_in_file(&link)) {
            Some(Ok(file)) => open_browser(file),
            Some(Err(error)) => {
                note!("cannot write a page for the browser, so open the link: {error}")
            }
            None => {}
        }
        server.run()?;
        Ok(Answer::Yes)
    }
}

/// With no browser to be had, the printed link serves.
fn open_browser(file: PathBuf) {
    let mut browser = Command::new(std::env::var_os("BROWSER").unwrap_or("xdg-open".into()));
    browser.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    std::thread::spawn(move || browser.status());
}

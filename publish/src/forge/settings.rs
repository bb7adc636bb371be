//! The forge's address and token. They come from the user, and never from a checkout.

use std::{env, path::PathBuf, time::Duration};

use reqwest::Url;
use serde::Deserialize;
use stillgreen_ledger::{Kind, Result, files::read_private, variable};
use stillgreen_protocol::{Timeout, publication::Intent};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const HOW: &str = "set STILLGREEN_FORGE_URL and STILLGREEN_FORGE_TOKEN, \
    or `url` and `token` in ~/.config/stillgreen/forge.toml";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    url: Option<String>,
    token: Option<String>,
    timeout: Option<Timeout>,
}

#[derive(Clone)]
pub(crate) struct Settings {
    url: Url,
    pub(super) token: String,
    pub(super) timeout: Duration,
}

impl Settings {
    pub(crate) fn load() -> Result<Self> {
        let refusal = |why: &str| Kind::Precondition.because(why).hint(HOW);
        let file = File::read()?;
        let text = |name| variable(name).map(|it| it.to_string_lossy().trim().to_owned());
        let parse = |url: &str| {
            Url::parse(url.trim().trim_end_matches('/'))
                .ok()
                .filter(|it| matches!(it.scheme(), "http" | "https"))
        };
        let url = text("STILLGREEN_FORGE_URL")
            .or(file.url.clone())
            .ok_or_else(|| refusal("no forge is configured"))?;
        let url = parse(&url).filter(|it| {
            it.username().is_empty()
                && it.password().is_none()
                && it.query().is_none()
                && it.fragment().is_none()
        });
        let url = url.ok_or_else(|| {
            refusal(
                "the forge's URL must be like https://git.example.com, with no credential in it",
            )
        })?;
        // A token goes only to the origin that was configured with it.
        let own_token =
            file.token.filter(|_| file.url.as_deref().and_then(parse).as_ref() == Some(&url));
        let token = text("STILLGREEN_FORGE_TOKEN")
            .or(own_token)
            .filter(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()));
        let token = token.ok_or_else(|| refusal("no token is configured for this forge"))?;
        let settings =
            Self { url, token, timeout: file.timeout.map_or(DEFAULT_TIMEOUT, |it| it.0) };
        if settings.url.scheme() == "http" && !settings.is_loopback() {
            return Err(Kind::Precondition
                .because("over http, the forge's token would travel in the clear")
                .hint("use https"));
        }
        Ok(settings)
    }

    pub(crate) fn origin(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|it| it.is_loopback())
    }

    /// The `owner/name` in a git remote's URL, if that remote is on this forge's host.
    pub(crate) fn repository_in(&self, remote: &str) -> Option<String> {
        let url = match remote.contains("://") {
            true => Url::parse(remote),
            false => Url::parse(&format!("ssh://{}", remote.replacen(':', "/", 1))),
        };
        let url = url
            .ok()
            .filter(|it| it.host_str().map(str::to_lowercase).as_deref() == self.url.host_str())?;
        let mut names = url.path().trim_end_matches('/').trim_end_matches(".git").rsplit('/');
        let (name, owner) = names.next().zip(names.next())?;
        Some(format!("{owner}/{name}")).filter(|it| Intent::check_target(it).is_ok())
    }

    /// A forge may repeat what it was sent.
    pub(crate) fn without_token(&self, text: &str) -> String {
        text.replace(&self.token, "[REDACTED:token]")
    }
}

impl File {
    fn read() -> Result<Self> {
        let folder = variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".config")));
        let Some(path) = folder.map(|it| it.join("stillgreen/forge.toml")).filter(|it| it.exists())
        else {
            return Ok(Self::default());
        };
        // The parser's own message would quote the line, and so perhaps the token.
        toml::from_str(&read_private(&path)?).map_err(|error: toml::de::Error| {
            Kind::Precondition
                .because(format!("cannot use {}: {}", path.display(), error.message()))
                .hint(HOW)
        })
    }
}

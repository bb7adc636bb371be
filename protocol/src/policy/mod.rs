//! `stillgreen.toml`: the checks that a pass requires.

mod force;
mod limits;

use std::fmt;

use globset::{Glob, GlobBuilder, GlobSet};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::{
    force::{PolicyRecord, UpstreamDigest, UpstreamPolicy},
    limits::{OutputLimit, Timeout},
};
use crate::{Digest, Freshness, Invalid, MAX_LIST_ITEMS, receipt::rules::at_most, text::excerpt};

pub const POLICY_FILE: &str = "stillgreen.toml";

/// The default value stands for a repository with no policy file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Policy {
    pub freshness: Freshness,
    /// The checks run in the order in which they are written.
    pub checks: IndexMap<String, Check>,
    /// Patterns of branches, or of whole refs, that may be pushed without evidence.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_exempt: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub run: Command,
    #[serde(default)]
    pub timeout: Timeout,
    #[serde(default = "top")]
    pub dir: String,
    #[serde(default)]
    pub max_output: OutputLimit,
    #[serde(default)]
    pub rewrites: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a command: one string, or a list of strings")]
pub enum Command {
    /// Run by a shell that stops at the first failure.
    Script(String),
    Arguments(Vec<String>),
}

fn top() -> String {
    ".".into()
}

impl Policy {
    pub const MAX_BYTES: usize = 64 << 10;

    pub fn parse(bytes: &[u8]) -> Result<Self, Invalid> {
        require!(bytes.len() <= Self::MAX_BYTES, "it is larger than {} KiB", Self::MAX_BYTES >> 10);
        let text = str::from_utf8(bytes)
            .map_err(|error| Invalid(format!("it is not saved as UTF-8: {error}")))?;
        // TOML keeps a CR inside a multi-line string, where sh would take it for part of a word.
        let mut policy: Self = toml::from_str(&text.replace("\r\n", "\n"))
            .map_err(|error| Invalid(error.to_string().trim_end().to_owned()))?;
        at_most("checks", MAX_LIST_ITEMS, &policy.checks.keys().collect::<Vec<_>>())?;
        policy.exempt_refs()?;
        for (name, check) in &mut policy.checks {
            let allowed = |c: char| c.is_alphanumeric() || "-_.: ".contains(c);
            require!(
                name.starts_with(char::is_alphanumeric)
                    && name.len() <= 64
                    && name.chars().all(allowed),
                "a check's name is up to 64 letters, digits, spaces and `-_.:`, got {}",
                excerpt(name)
            );
            check.normalise().map_err(|broken| Invalid(format!("checks.{name}.{broken}")))?;
        }
        Ok(policy)
    }

    /// Matches the full names of the refs that `push_exempt` covers.
    pub fn exempt_refs(&self) -> Result<GlobSet, Invalid> {
        let full = |it: &String| {
            if it.starts_with("refs/") { it.clone() } else { format!("refs/heads/{it}") }
        };
        let globs: Result<Vec<_>, _> =
            self.push_exempt.iter().map(|it| Glob::new(&full(it))).collect();
        globs.and_then(GlobSet::new).map_err(|error| Invalid(format!("push_exempt: {error}")))
    }

    /// Comments, layout and the order of the checks do not count.
    pub fn digest(&self) -> Digest {
        let mut sorted = self.clone();
        sorted.checks.sort_keys();
        Digest::of_json(&sorted)
    }
}

impl Check {
    /// A command outside any policy, run in `dir`.
    pub fn ad_hoc(run: Command, dir: &str) -> Result<Self, Invalid> {
        let mut check = Self {
            run,
            timeout: Timeout::default(),
            dir: dir.into(),
            max_output: OutputLimit::default(),
            rewrites: Vec::new(),
        };
        check.normalise().map(|()| check)
    }

    fn normalise(&mut self) -> Result<(), Invalid> {
        let words = match &self.run {
            Command::Script(script) => std::slice::from_ref(script),
            Command::Arguments(words) => words,
        };
        require!(
            words.first().is_some_and(|it| !it.trim().is_empty()),
            "run: the command is empty"
        );
        require!(!words.iter().any(|it| it.contains('\0')), "run: the command holds a NUL");

        let segments: Vec<&str> =
            self.dir.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        require!(
            !self.dir.starts_with('/') && !segments.contains(&".."),
            "dir: expected a relative path inside the repository, got {}",
            excerpt(&self.dir)
        );
        self.dir = if segments.is_empty() { top() } else { segments.join("/") };
        self.rewritable().map(drop)
    }

    /// Two jobs with the same digest are runs of the same check.
    pub fn spec_digest(&self) -> Digest {
        Digest::of_json(&("stillgreen-spec.v1", self.run.arguments(), &self.dir))
    }

    /// Matches the paths, from the top of the repository, that `rewrites` names or that lie below
    /// one.
    pub fn rewritable(&self) -> Result<GlobSet, Invalid> {
        let invalid = |error: globset::Error| Invalid(format!("rewrites: {error}"));
        let mut set = GlobSet::builder();
        for pattern in &self.rewrites {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            for pattern in [pattern, &format!("{pattern}/**")] {
                set.add(
                    GlobBuilder::new(pattern).literal_separator(true).build().map_err(invalid)?,
                );
            }
        }
        set.build().map_err(invalid)
    }
}

impl Command {
    /// The command as its digest covers it. A runner adds the shell's options.
    pub fn arguments(&self) -> Vec<&str> {
        match self {
            Self::Script(script) => vec!["sh", "-c", script],
            Self::Arguments(words) => words.iter().map(String::as_str).collect(),
        }
    }
}

/// Writes the command as one would type it in a shell.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Script(script) => f.write_str(script.trim()),
            Self::Arguments(words) => {
                let plain = |c: char| c.is_alphanumeric() || "-_./:=@%+,".contains(c);
                let quoted = words.iter().map(|word| match word {
                    _ if !word.is_empty() && word.chars().all(plain) => word.clone(),
                    _ => format!("'{}'", word.replace('\'', r"'\''")),
                });
                f.write_str(&quoted.collect::<Vec<_>>().join(" "))
            }
        }
    }
}

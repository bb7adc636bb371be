//! Commits on their way to a remote. Git reaches the network only from a scratch repository, so no
//! hook or setting of the user's can see the credential, or add to what is pushed.

use stillgreen_protocol::CommitId;

use crate::{
    Error, RepoPath, Repository, Result,
    git::{Blobs, Network, Scratch, fields, unknown_form},
};

pub struct Remote {
    pub url: String,
    /// The whole header line. It reaches git through the environment.
    pub authorization: String,
    pub is_loopback: bool,
    pub timeout_seconds: u64,
}

/// What a commit adds to a base branch.
pub struct Outgoing {
    pub merge_base: CommitId,
    /// Each commit with its message, oldest first.
    pub commits: Vec<(CommitId, Vec<u8>)>,
    pub paths: Vec<RepoPath>,
}

impl Remote {
    fn run(&self, scratch: &Scratch, arguments: &[&str]) -> Result<()> {
        let mut settings = vec![
            ("http.extraHeader", self.authorization.clone()),
            // When a reused connection dies unanswered, curl sends its request again.
            ("http.extraHeader", "Connection: close".into()),
            ("http.version", "HTTP/1.1".into()),
            ("http.followRedirects", "false".into()),
            ("http.lowSpeedLimit", "1".into()),
            ("http.lowSpeedTime", self.timeout_seconds.to_string()),
            ("pack.compression", "-1".into()),
        ];
        settings.extend(self.is_loopback.then(|| ("http.proxy", String::new())));
        settings.extend(std::env::var("SSL_CERT_FILE").map(|file| ("http.sslCAInfo", file)));
        let git = scratch.git(arguments).network(Network::NamedRemote);
        let git = git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        let git = settings.iter().enumerate().fold(git, |git, (at, (key, value))| {
            git.env(&format!("GIT_CONFIG_KEY_{at}"), key)
                .env(&format!("GIT_CONFIG_VALUE_{at}"), value)
        });
        // Git passes on what the remote says, which may repeat what it was sent.
        let token = self.authorization.rsplit(' ').next().unwrap_or_default();
        git.output().map(drop).map_err(|error| match error {
            Error::Git { command, message } => {
                Error::Remote { command, message: message.replace(token, "[REDACTED:token]") }
            }
            other => other,
        })
    }
}

impl Repository {
    /// `None` if the two share no history. A base that is not here is fetched, and then thrown
    /// away.
    pub fn outgoing(
        &self,
        remote: &Remote,
        (base, tip): (&str, &CommitId),
        head: &CommitId,
    ) -> Result<Option<Outgoing>> {
        let scratch = Scratch::beside(self)?;
        if self.resolve_commit(tip)?.is_none() {
            remote.run(
                &scratch,
                &["fetch", "--quiet", "--no-tags", &remote.url, &format!("refs/heads/{base}")],
            )?;
        }
        let Some(merge_base) = scratch.git(&["merge-base", tip, head]).answer()? else {
            return Ok(None);
        };
        let merge_base: CommitId = merge_base.parse().map_err(|_| unknown_form("merge-base"))?;
        let paths = scratch
            .git(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &merge_base, head])
            .output()?;
        let ids = scratch
            .git(&["rev-list", "--reverse", "--topo-order", &format!("{tip}..{head}")])
            .output()?;
        let mut objects = Blobs::new(self);
        let commits = String::from_utf8_lossy(&ids)
            .lines()
            .map(|line| {
                let id = line.parse().map_err(|_| unknown_form("rev-list"))?;
                let commit =
                    objects.read(id)?.ok_or_else(|| Error::ContentGone(RepoPath::default()))?;
                let start =
                    memchr::memmem::find(&commit, b"\n\n").map_or(commit.len(), |at| at + 2);
                Ok((id.into(), commit[start..].to_vec()))
            })
            .collect::<Result<_>>()?;
        Ok(Some(Outgoing {
            merge_base,
            commits,
            paths: fields(&paths).map(RepoPath::new).collect(),
        }))
    }

    /// Pushes once, with no retry, and never forces.
    pub fn push(&self, remote: &Remote, refspec: &str) -> Result<()> {
        let scratch = Scratch::beside(self)?;
        remote.run(
            &scratch,
            &["push", "--quiet", "--no-follow-tags", "--no-verify", &remote.url, refspec],
        )
    }

    /// The URL of the remote that the current branch is pushed to.
    pub fn push_url(&self) -> Result<Option<String>> {
        let setting =
            |key: String| self.config.get(&key).map(|it| String::from_utf8_lossy(it).into_owned());
        let branch = self.branch()?.unwrap_or_default();
        let keys = [
            format!("branch.{branch}.pushremote"),
            "remote.pushdefault".into(),
            format!("branch.{branch}.remote"),
        ];
        let remotes = keys
            .into_iter()
            .filter_map(setting)
            .chain(["origin".into()])
            .chain(self.git(&["remote"]).answer()?);
        Ok(remotes
            .flat_map(|it| [format!("remote.{it}.pushurl"), format!("remote.{it}.url")])
            .find_map(setting))
    }
}

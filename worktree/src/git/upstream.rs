//! The remote's default branch, as last fetched, and its policy.

use std::path::PathBuf;

use stillgreen_protocol::{CommitId, POLICY_FILE, Policy, UpstreamPolicy};

use super::Repository;
use crate::Result;

/// What a remote's default branch may be known as, the surest first. Within a group that is also
/// the order in which git lists them.
const DEFAULT_BRANCHES: [&[&str]; 2] = [&["HEAD", "main", "master"], &["develop", "trunk"]];

impl Repository {
    /// The branch's name and its tip. Git is asked once.
    pub(crate) fn upstream(&self) -> Result<Option<(String, CommitId)>> {
        if let Some(known) = self.upstream.get() {
            return Ok(known.clone());
        }
        let mut found = None;
        for refs in self.default_branch_refs() {
            let mut tips = self.tips(&Vec::from_iter(refs.iter().map(String::as_str)))?.into_iter();
            // Git also lists the branches below a name, such as `main/old`.
            found = tips.find(|(name, _)| !refs.iter().any(|it| is_below(name, it)));
            if found.is_some() {
                break;
            }
        }
        Ok(self.upstream.get_or_init(|| found).clone())
    }

    /// `None` if the branch has no valid policy. A partial clone fetches the file if it must.
    pub fn upstream_policy(&self) -> Result<Option<&UpstreamPolicy>> {
        if self.upstream_policy.get().is_none() {
            let found = self.read_upstream_policy(|arguments| self.output_fetching(arguments))?;
            self.upstream_policy.get_or_init(|| found);
        }
        Ok(self.upstream_policy.get().and_then(Option::as_ref))
    }

    /// The same with no use of the network.
    pub(crate) fn fetched_upstream_policy(&self) -> Result<Option<Policy>> {
        let found = self.read_upstream_policy(|arguments| self.git(arguments).output())?;
        Ok(found.map(|upstream| upstream.policy))
    }

    fn read_upstream_policy(
        &self,
        git: impl Fn(&[&str]) -> Result<Vec<u8>>,
    ) -> Result<Option<UpstreamPolicy>> {
        let Some((branch, tip)) = self.upstream()? else { return Ok(None) };
        let file = Self::read_file_with(&tip, POLICY_FILE, git)?;
        let policy = file.and_then(|bytes| Policy::parse(&bytes).ok());
        Ok(policy.map(|policy| UpstreamPolicy { branch, tip, policy }))
    }

    /// The loose refs that decide which commit the branch's tip is, whether they exist or not.
    pub(crate) fn upstream_ref_files(&self) -> Result<Vec<PathBuf>> {
        let found = self.upstream()?.map(|(name, _)| format!("refs/remotes/{name}"));
        let refs = self.default_branch_refs().flatten().chain(found);
        Ok(refs.map(|name| self.common_dir.join(name)).collect())
    }

    pub fn has_a_remote(&self) -> bool {
        !self.config.remotes().is_empty()
    }

    fn default_branch_refs(&self) -> impl Iterator<Item = Vec<String>> {
        self.remotes().into_iter().flat_map(|remote| {
            let full = move |name| format!("refs/remotes/{remote}/{name}");
            DEFAULT_BRANCHES.map(|names| names.iter().map(full).collect())
        })
    }

    /// In a fork, the project's own remote is by custom called `upstream`.
    fn remotes(&self) -> Vec<&str> {
        let mut remotes = Vec::from_iter(self.config.remotes());
        remotes.sort_by_key(|remote| (*remote != "upstream", *remote != "origin"));
        remotes
    }
}

fn is_below(branch: &str, full_name: &str) -> bool {
    let name = full_name.trim_start_matches("refs/remotes/");
    branch.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'))
}

use stillgreen_protocol::{Check, redact::Secrets};
use stillgreen_worktree::Repository;

/// The values that must not be stored with a job of this check.
pub fn job_secrets(_repository: &Repository, _check: Option<&Check>) -> Secrets {
    environment_secrets().clone()
}

/// The secrets in this process's environment, which its jobs inherit.
pub fn environment_secrets() -> &'static Secrets {
    static SECRETS: std::sync::LazyLock<Secrets> = std::sync::LazyLock::new(|| {
        let variables: Vec<_> = std::env::vars_os().collect();
        Secrets::of_environment(
            variables
                .iter()
                .map(|(name, value)| (name.as_encoded_bytes(), value.as_encoded_bytes())),
        )
    });
    &SECRETS
}

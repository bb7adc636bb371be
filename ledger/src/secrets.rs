use stillgreen_protocol::redact::Secrets;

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

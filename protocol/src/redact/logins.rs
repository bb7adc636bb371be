//! The layouts in which well-known tools keep their logins.

use memchr::memmem;
use regex::bytes::Regex;

use super::{pattern, values::is_placeholder};

/// Whether the content is that of a well-known tool's login file, whatever it has been named.
pub(super) fn has_login_format(content: &[u8]) -> bool {
    let clues = [
        "client-key-data",
        "current-context",
        "\"auths\"",
        "\"authorized_user\"",
        "_secret_access_key",
        "SecretAccessKey",
        "oauth_token",
        ":_authToken",
        "\"terraform_version\"",
        "\"kty\"",
        "\"username\"",
        "BUNDLE_",
        "TRUE\t",
        "FALSE\t",
        "kind: Secret",
    ];
    if !clues.iter().any(|clue| memmem::find(content, clue.as_bytes()).is_some()) {
        return false;
    }
    let formats = pattern!(
        Regex,
        r#"(?mx-u)
          client-key-data"?:\ *"?([\w+/=]{32,})                                 # kubectl
        | ^current-context:(?s:.*?)^\ +(?:token|password):\ *"?([\w.+/=~-]{8,})
        | "auths"\s*:(?s:.*?)"(?:auth|identitytoken|password)"\s*:\s*"([^"]{8,})" # Docker
        | "refresh_token"\s*:\s*"([^"]{8,})"                                    # gcloud
        | ^aws_secret_access_key\ *=\ *(\S{16,})                                # AWS
        | "SecretAccessKey"\s*:\s*"([^"]{16,})"
        | ^\ +oauth_token:\ *([\w-]{16,})                                       # gh
        | ^//\S+:_authToken\ *=\ *(\S{8,})                                      # npm
        | \A\s*\{\s*"version":\ ?\d+,\s*"(terraform_version)"                   # Terraform's state
        | "kty"\s*:[^{}]*?"[dk]"\s*:\s*"([\w-]{22,})"                           # a private JWK
        | "[dk]"\s*:\s*"([\w-]{22,})"[^{}]*?"kty"\s*:
        | "username"\s*:\s*"[^"]*",\s*"key"\s*:\s*"(\w{32,})"                   # Kaggle
        | ^BUNDLE_\w+__\w+:\ *"?[\w.@%-]+:([^\s"/]{8,})                         # Bundler
        | ^\S+\t(?:TRUE|FALSE)\t/\S*\t(?:TRUE|FALSE)\t\d+\t\S+\t(\S{16,})       # a cookie jar
        | ^kind:\ Secret\r?\n(?:[^-\n].*\n)*?data:\r?\n(?:\ .*\n)*?\ +[\w.-]+:\ *"?([\w+/]{24,})
        "#
    );
    formats.captures_iter(content).any(|groups| {
        let mut values = groups.iter().skip(1).flatten();
        values.any(|value| !is_placeholder(&String::from_utf8_lossy(value.as_bytes())))
    })
}

pub(super) fn is_kubernetes_secret(content: &[u8]) -> bool {
    memmem::find(content, b"kind: Secret").is_some()
        && pattern!(Regex, r"(?mR-u)^kind: Secret *$").is_match(content)
}

//! Secrets that can be told by their own form, or by the form of what is around them.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::{
    Found,
    values::{has_random_word, is_absent},
};

struct Shape {
    kind: &'static str,
    /// Every match holds one of these, which are parted by `|`. Most text holds none, and then the
    /// pattern is not compiled.
    clues: &'static str,
    /// The first group that matches is the secret; without one, the whole match is.
    pattern: &'static str,
    /// Tells a secret from a word that stands in the same place.
    is_secret: fn(&str) -> bool,
}

/// A token whose issuer marks it, so that scanners can find it.
const fn token(clues: &'static str, pattern: &'static str) -> Shape {
    Shape { kind: "token", clues, pattern, is_secret: |_| true }
}

/// A token whose mark also begins ordinary names.
const fn faint_token(clues: &'static str, pattern: &'static str) -> Shape {
    Shape { is_secret: |value| has_random_word(value, 12), ..token(clues, pattern) }
}

/// A value in a place where secrets go.
const fn place(kind: &'static str, clues: &'static str, pattern: &'static str) -> Shape {
    Shape { kind, clues, pattern, is_secret: |value| !is_absent(value) }
}

/// A value in a place where other things go too.
const fn faint_place(kind: &'static str, clues: &'static str, pattern: &'static str) -> Shape {
    Shape {
        kind,
        clues,
        pattern,
        is_secret: |value| !is_absent(value) && has_random_word(value, 6),
    }
}

/// The argument that follows `$before` in one command, with its quotes left out.
macro_rules! argument {
    ($($before:literal),+) => {
        concat!("(?:", $($before,)+ r#")(?:'([^'\n\r]+)|"([^"\n\r]+)|([^\s"'-][^\s"']*))"#)
    };
}

const SHAPES: &[Shape] = &[
    // GitHub and GitLab.
    token("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[[:alnum:]]{20,}|github_pat_\w{20,}"),
    token(
        "glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-",
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.[\w-]+)*",
    ),
    // npm, PyPI, RubyGems, Docker Hub, Hugging Face and crates.io.
    faint_token("npm_", r"npm_[[:alnum:]]{36,}"),
    token("pypi-Ag", r"pypi-Ag[\w-]{40,}"),
    token("rubygems_", r"rubygems_[[:xdigit:]]{48}"),
    token("dckr_", r"dckr_[po]at_[\w-]{20,}"),
    faint_token("hf_", r"\bhf_[[:alnum:]]{34,}"),
    faint_token("cio", r"\bcio[[:alnum:]]{32}\b"),
    // AWS, Google, Azure, DigitalOcean, Fly.io, Netlify, Supabase, PlanetScale and Databricks.
    token("AKIA|ASIA", r"(?:\b|\\[nt])((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    token("AIza|GOCSPX-|ya29.", r"AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}"),
    token("8Q~", r"[\w~.-]{3}8Q~[\w~.-]{31,34}"),
    token("_v1_", r"do[por]_v1_[[:xdigit:]]{64}"),
    faint_token("fm2_|nfp_|sbp_", r"\b(?:fm2_[\w+/=]{40,}|(?:nfp|sbp)_\w{36,})"),
    token("sb_secret_|pscale_", r"sb_secret_[\w-]{20,}|pscale_(?:tkn|pw|oauth)_[\w.-]{32,}"),
    token("dapi", r"\bdapi[[:xdigit:]]{32}\b"),
    // Vault, Terraform, Pulumi, Doppler, 1Password, Tailscale and age.
    faint_token("hvs.|hvb.", r"\bhv[sb]\.[\w-]{24,}"),
    token(".atlasv1.", r"[[:alnum:]]{14}\.atlasv1\.[\w=-]{40,}"),
    token("pul-|dp.st.|dp.pt.", r"\bpul-[[:xdigit:]]{40}|dp\.[sp]t\.[\w.-]{40,}"),
    token("ops_eyJ|tskey-", r"ops_eyJ[\w+/=-]{40,}|tskey-[a-z]+-\w+-\w{20,}"),
    token("AGE-SECRET-KEY-", r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{40,}"),
    // OpenAI, Anthropic and their like; then Groq, xAI, Perplexity and Replicate.
    token("sk-", r"(?:\b|\\[nt])(sk-[\w-]*[[:alnum:]]{16}[\w-]*)"),
    faint_token("gsk_|xai-|pplx-|r8_", r"\b(?:gsk_|xai-|pplx-|r8_)[[:alnum:]]{36,}"),
    // Stripe, Shopify and Square.
    faint_token("k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[[:alnum:]]{16,}"),
    token(
        "shpat_|shpss_|shpca_|sq0",
        r"shp(?:at|ss|ca)_[[:xdigit:]]{32}|sq0(?:atp|csp)-[\w-]{22,}",
    ),
    // Slack, Telegram, SendGrid, Atlassian, Linear, Notion, Postman, Sentry and Grafana.
    token("xox|xapp-", r"(?:xox[abceprs]|xapp-\d)-[[:alnum:]-]{12,}"),
    token(":AA", r"\d{8,10}:AA[\w-]{33}"),
    token("SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    token("ATATT3|lin_api_|PMAK-", r"ATATT3[\w=-]{40,}|lin_api_\w{40}|PMAK-[[:xdigit:]-]{59}"),
    faint_token("ntn_|sntry|glsa_|glc_", r"\b(?:ntn|sntry[su]|glsa|glc)_[\w+/=]{32,}"),
    Shape { kind: "jwt", ..token("eyJ", r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*") },
    // A PEM file in base64, as Kubernetes keeps keys. The alternatives spell `PRIVATE KEY`.
    Shape {
        kind: "private-key",
        ..token(
            "LS0tLS1CRUdJTi",
            r"LS0tLS1CRUdJTi\w{0,16}(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[\w+/=]*",
        )
    },
    // Headers.
    Shape {
        is_secret: |value| value.len() >= 16 || has_random_word(value, 6),
        ..place("bearer", "earer|EARER", r"(?i)\bbearer[ \t]+([\w.~+/=-]{8,})")
    },
    place(
        "bearer",
        "uthorization|UTHORIZATION",
        concat!(
            r#"(?i)authorization[\\"'\]]*[ \t]*(?:[:=,]|=>)[ \t\\"'\[]*"#,
            r"(?:basic|bearer|token|bot|apikey|negotiate|ntlm)[ \t]+([\w.~+/=:-]{8,})",
        ),
    ),
    place(
        "cookie",
        "ookie|OOKIE",
        concat!(
            r#"(?i)set-cookie[\\"']*:[ \t\\"'\[]*[\w.-]+=([^\s;"'\\]{8,})"#,
            r#"|cookie[\\"']*[: ][ \t\\"']*[\w.-]+=([^\s;"'\\]{8,}(?:; ?[\w.-]+=[^\s;"'\\]*)*"#,
            r#"|[^\s;"'\\]*(?:; ?[\w.-]+=[^\s;"'\\]*)+)"#,
        ),
    ),
    // Addresses.
    Shape {
        is_secret: |login| !is_absent(password_of(login)),
        ..place("url-credential", "://", r"://([^\s/:@]*:[^\s/]+|[\w-]{20,})@")
    },
    // A slash in a password should be escaped, and often is not. Digits before one are a port.
    faint_place(
        "url-credential",
        "://",
        r#"://([\w.%+-]*:\d*[^\d\s/@:][^\s/@"']*/[^\s@"']*[^\s/@"'])@\w"#,
    ),
    place(
        "url-credential",
        "jdbc:oracle:|sqlplus ",
        r#"(?:jdbc:oracle:\w+:|sqlplus (?:-\w+ )*)\w+/([^\s@]+)@"#,
    ),
    place("url-credential", "@tcp(", r"\w:([^\s@]+)@tcp\("),
    faint_place(
        "url-credential",
        "?key=|&key=|sig=|ignature=",
        r"[?&](?:key|sig|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([\w%+/=-]{16,})",
    ),
    faint_place(
        "webhook",
        "hooks.|ebhook",
        concat!(
            r"(?:hooks\.slack\.com/[a-z]+|hooks\.zapier\.com/hooks/catch",
            r"|discord(?:app)?\.com/api/webhooks|\.office\.com/webhook\w*)/([\w/@-]{16,})",
        ),
    ),
    // Commands that take a password with no name before it.
    place(
        "secret",
        "curl ",
        r#"curl (?:[^\n\r|;]* )?(?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =])["']?[^\s:"']*:([^\s"']+)"#,
    ),
    faint_place(
        "secret",
        "-u |-u'|-u\"|--user",
        r#"[\s"'](?:-u|--user)[ =,"']+[\w.@-]+:([^\s"'/]+)"#,
    ),
    place(
        "secret",
        "sshpass |mysql|mariadb| login |redis-cli ",
        concat!(
            r"(?:sshpass -p ?|(?:mysql|mariadb)[\w-]* (?:[^\n\r|;&]* )?-p",
            r"|(?:docker|podman|az|oc|registry) login (?:[^\n\r|;&]* )?-p ",
            r"|redis-cli (?:[^\n\r|;&]* )?-a )",
            r#"(?:'([^'\n\r]+)|"([^"\n\r]+)|([^\s"']+))"#,
        ),
    ),
    place(
        "secret",
        "twine |mongo|sqlcmd |bcp |nuget |secret set |unzip |ldap",
        argument!(
            r"\b(?:twine|mongo(?:sh|dump|restore|export|import)) ",
            r"(?:-[^\n\r|;&]*? |upload (?:[^\n\r|;&]*? )?|mongodb[^\n\r|;]*? )??-p ",
            r"|\b(?:sqlcmd|bcp|unzip) (?:[^\n\r|;&]*? )??-P ?",
            r"|\bnuget (?:push|delete) (?:[^\n\r|;&]*? )??-k ",
            r"|\bsecret set (?:[^\n\r|;&]*? )??(?:--body|-b)[ =]",
            r"|\bldap(?:search|add|modify|delete|whoami) (?:[^\n\r|;&]*? )??-w "
        ),
    ),
    // For any other tool, `-p` after a user or a login is a password if it looks like one.
    Shape {
        is_secret: |value| {
            !is_absent(value) && !value.starts_with(['/', '.']) && has_random_word(value, 10)
        },
        ..place(
            "secret",
            " -p | -P |vault login |bao login |setapikey |login=",
            argument!(
                r" (?:-[uU]|--user(?:name)?|login) (?:[^\n\r|;&]*? )??-[pP] ",
                r"|\b(?:vault|bao) login (?:-\S+ )*|\bsetapikey |\.login="
            ),
        )
    },
    place("secret", " pass:", r"-pass(?:in|out|word)? pass:(\S+)"),
    place("secret", "machine ", r"machine \S+ login \S+ password (\S+)"),
    place("secret", "IDENTIFIED BY|PASSWORD '", r"(?:IDENTIFIED BY|PASSWORD) '([^'\n\r]+)'"),
];

/// The password in `user:password`. A login with no colon is a token as a whole.
pub(super) fn password_of(login: &str) -> &str {
    login.split_once(':').map_or(login, |(_, password)| password)
}

pub(super) fn find(text: &[u8]) -> Vec<Found> {
    static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let mut found = Vec::new();
    for number in candidates(text) {
        let shape = &SHAPES[number];
        let pattern = PATTERNS[number].get_or_init(|| {
            RegexBuilder::new(shape.pattern).unicode(false).build().expect("a valid pattern")
        });
        for groups in pattern.captures_iter(text) {
            let whole = groups.get_match();
            let secret = groups.iter().skip(1).flatten().next().unwrap_or(whole);
            if (shape.is_secret)(&String::from_utf8_lossy(secret.as_bytes())) {
                found.push(Found {
                    whole: whole.range(),
                    secret: secret.range(),
                    kind: shape.kind,
                });
            }
        }
    }
    found
}

/// The numbers of the shapes that have a clue in the text.
fn candidates(text: &[u8]) -> impl Iterator<Item = usize> {
    static QUICK_TO_BUILD: LazyLock<Clues> =
        LazyLock::new(|| Clues::new(AhoCorasickKind::NoncontiguousNFA));
    static QUICK_TO_SEARCH: LazyLock<Clues> = LazyLock::new(|| Clues::new(AhoCorasickKind::DFA));
    let mut is_candidate = [false; SHAPES.len()];
    if !is_plain_path(text) {
        let clues = if text.len() < 1024 { &QUICK_TO_BUILD } else { &QUICK_TO_SEARCH };
        for clue in clues.finder.find_overlapping_iter(text) {
            is_candidate[clues.shapes[clue.pattern()]] = true;
        }
    }
    (0..SHAPES.len()).filter(move |number| is_candidate[*number])
}

/// No shape fits in a path of short names, so showing one builds nothing.
fn is_plain_path(text: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphabetic() || b"._-".contains(byte);
    text.split(|byte| *byte == b'/').all(|name| name.len() < 16 && name.iter().all(is_plain))
}

struct Clues {
    finder: AhoCorasick,
    /// The number of each clue's shape.
    shapes: Vec<usize>,
}

impl Clues {
    fn new(kind: AhoCorasickKind) -> Self {
        let (shapes, clues): (Vec<usize>, Vec<&str>) = (SHAPES.iter().enumerate())
            .flat_map(|(number, shape)| shape.clues.split('|').map(move |clue| (number, clue)))
            .unzip();
        let finder = AhoCorasick::builder().kind(Some(kind)).build(clues).expect("a few words");
        Self { finder, shapes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        let clues: Vec<&str> = SHAPES.iter().map(|shape| shape.clues).collect();
        let text = clues.join("\n");
        assert_eq!(candidates(text.as_bytes()).count(), SHAPES.len());
        find(text.as_bytes());
    }
}

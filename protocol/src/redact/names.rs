//! What the name of a variable, field, header or option says about its value.

use super::is_among;

/// How strongly a name suggests that its value is a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspicion {
    /// A name like `key` counts for a variable, but in output it mostly belongs to a map.
    Slight,
    /// A name like `token` is used by lexers too, so the value must look the part.
    Fair,
    /// A name like `password` is seldom given to anything but a secret.
    Strong,
}

/// Every name that counts in output holds one of these. A first letter is left out where the rest
/// is rare enough, so that one clue serves both `token` and `Token`.
pub(super) const CLUES: &str = "oken OKEN ecret ECRET pass Pass PASS pwd Pwd PWD \
    _pw _PW key Key KEY \
    auth Auth AUTH redential REDENTIAL ession ESSION ebhook EBHOOK _PAT _DSN _SALT _CREDS";

/// A name that ends in one of these is about a secret, and does not hold it.
const ABOUT: &str = "file path dir directory folder sock socket store backend helper provider \
    command cmd stdin env var name names type kind mode method scheme algorithm format prefix \
    field label policy count length len size limit ttl timeout expiry expires lifetime \
    at enabled disabled required host domain port region issuer audience user username email error";
/// These make a `key` or a `token` one that grants access.
const GRANTING: &str = "api access secret private auth oauth bearer refresh session security \
    signing encryption master account license subscription shared client app admin deploy bot csrf";
/// These make a `key` one that anyone may know.
const OPEN: &str = "public publishable pub cache primary foreign sort partition idempotency";
const OF_A_LEXER: &str = "expected actual next previous last first current eof eos bos pad";
const PASSWORD_OWNERS: &str = "db database user admin root smtp mail ftp ssh proxy key store";
/// These say which secret it is, or in what form, as in `DB_PASSWORD_PROD`.
const QUALIFIERS: &str = "prod production staging stage dev test live local ci old new admin root \
    base value plain text raw hex string str header";
const PUBLIC: &str = "public publishable id sha hash digest checksum commit rev image version path";

pub(super) fn suspicion(name: &str) -> Option<Suspicion> {
    let words = words(name);
    let last = words.iter().rposition(|word| !word.bytes().all(|byte| byte.is_ascii_digit()))?;
    if is_among(&words[last], ABOUT) || name == "PWD" || name.starts_with("GIT_CONFIG_KEY_") {
        return None;
    }
    let is_variable = words.len() > 1 && !name.contains(char::is_lowercase);
    let of_word = |at: usize| {
        let (word, before) = (&*words[at], at.checked_sub(1).map_or("", |at| &*words[at]));
        let ends_in = |endings: &str| endings.split(' ').any(|ending| word.ends_with(ending));
        let is_granting = |noun: &str| match word.strip_suffix(noun) {
            Some("") => is_among(before, GRANTING),
            Some(start) => is_among(start, GRANTING),
            None => false,
        };
        let suspicion = match word {
            _ if ends_in("password passwd passphrase secret sshpass") => Suspicion::Strong,
            _ if is_granting("key") || is_granting("token") => Suspicion::Strong,
            "pwd" | "pw" | "pass" if is_variable || is_among(before, PASSWORD_OWNERS) => {
                Suspicion::Strong
            }
            "storepass" | "keypass" | "dbpass" | "requirepass" => Suspicion::Strong,
            "token" if is_variable && !is_among(before, OF_A_LEXER) => Suspicion::Strong,
            "key" if words.iter().any(|word| is_among(word, OPEN)) => return None,
            "key" | "pat" | "dsn" | "salt" | "creds" if is_variable => Suspicion::Fair,
            // Test runners print `PASS: name`.
            "pass" if name == "PASS" => Suspicion::Slight,
            "pwd" | "pass" | "auth" | "authorization" | "webhook" => Suspicion::Fair,
            _ if ends_in("token credential credentials sessionid") => Suspicion::Fair,
            "key" | "keys" | "pat" | "dsn" | "creds" | "cookie" => Suspicion::Slight,
            _ if word.starts_with("tokeniz") => return None,
            _ if ["token", "secret", "passw", "credential"].iter().any(|it| word.contains(it)) => {
                Suspicion::Slight
            }
            "string" | "str" if is_among(before, "connection conn") => Suspicion::Slight,
            _ => return None,
        };
        // `SECRET_KEY_BASE` holds a secret, but `password_strength` does not.
        Some(if at == last { suspicion } else { suspicion.min(Suspicion::Fair) })
    };
    (0..=last).filter_map(of_word).max()
}

/// Whether a name only mentions a secret, and ends in something else, as `PASSWORD_HASHER` does.
pub(super) fn only_mentions_secret(name: &str) -> bool {
    let words = words(name);
    let is_qualifier =
        |word: &str| is_among(word, QUALIFIERS) || word.bytes().all(|byte| byte.is_ascii_digit());
    let Some(last) = words.iter().rposition(|word| !is_qualifier(word)) else { return false };
    let is_telling = |words: &[String]| suspicion(&words.join("_").to_uppercase()).is_some();
    is_telling(&words[..last]) && !is_telling(&["my".into(), words[last].clone()])
}

/// Whether a name explains why its value looks random.
pub(super) fn is_public(name: &str) -> bool {
    words(name).iter().any(|word| is_among(word, PUBLIC))
}

/// Splits a name into lower-case words, whether it is `api_key`, `Api-Key` or `apiKey`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    for letter in name.chars() {
        let begins_word = (letter.is_ascii_uppercase() && previous.is_ascii_lowercase())
            || letter.is_ascii_digit() != previous.is_ascii_digit();
        spaced.extend(begins_word.then_some(' '));
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        previous = letter;
    }
    spaced.split_ascii_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::{Suspicion::*, *};

    #[test]
    fn names_are_judged_by_their_words() {
        for (expected, names) in [
            (Some(Strong), "password PGPASSWORD SSHPASS DB_PASS MYSQL_PWD X-Api-Key apikey"),
            (Some(Strong), "clientSecret _authToken AccountKey NPM_TOKEN API_KEY_2 api.key"),
            (
                Some(Fair),
                "token EXPECTED_TOKEN AUTH_HEADER next_token STRIPE_KEY \
                 SECRET_KEY_BASE CHAT_WEBHOOK_URL GH_PAT",
            ),
            (Some(Slight), "key KEY PASS max_tokens MYSECRETVALUE STORAGE_CONNECTION_STRING"),
            (None, "PWD OLDPWD PATH SSH_AUTH_SOCK GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 GIT_ASKPASS"),
            (None, "passed bypass monkey token_type password-stdin CACHE_KEY NEXT_PUBLIC_MAP_KEY"),
        ] {
            for name in names.split(' ') {
                assert_eq!(suspicion(name), expected, "{name}");
            }
        }
    }
}

//! What a value looks like: made by a machine, a stand-in for a secret, or no secret at all.

use super::is_among;

/// What programs and people say in the place of a value.
const STOCK_WORDS: &str = "true false yes no on off none null nil undefined empty unset set ok \
    string str bytes required optional missing invalid incorrect expired mismatch changed updated \
    passed failed skipped denied masked redacted filtered enabled disabled option options argument \
    parameter include omit same-origin";
/// The passwords that examples and local services come with.
const DEFAULT_WORDS: &str = "password pass passwd secret token key api jwt app db my super user \
    admin root guest postgres mysql redis mongo rabbitmq minio minioadmin foo bar baz abc value \
    username development localhost";
/// A value with one of these words is made up.
const MADE_UP_WORDS: &str = "dev local ci not no todo none change replace insert here";
/// A value is made up if one of its words begins or ends with one of these.
const MADE_UP_PARTS: &str =
    "test dummy fake mock example sample placeholder changeme changethis your insecure unused xxx";

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether some word of at least `length` characters looks as if a machine had made it.
pub(super) fn has_random_word(value: &str, length: usize) -> bool {
    words(value).any(|word| word.len() >= length && is_random(word))
}

fn is_random(word: &str) -> bool {
    let mut numbers = word.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    // Names such as `oauth2` and `Int32Literal` have a version or a number of bits in them.
    let is_of_a_name = |number: &str| number.len() == 1 || is_among(number, "16 32 64 128 256");
    match (numbers.next(), numbers.next()) {
        (only, None) if only.is_none_or(is_of_a_name) => {
            let pairs = word.as_bytes().windows(2);
            let humps = pairs.filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
            word.len() >= 16 && humps.count() * 5 >= word.len()
        }
        (first, _) => first != Some(word) || word.len() >= 16,
    }
}

/// Whether a value names where the secret is, or says that there is none.
pub(super) fn is_absent(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
            && !(name.contains(char::is_lowercase) && name.contains(char::is_numeric))
    });
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        && !value.contains(['+', '='])
        && !has_random_word(value, 12);
    is_variable
        || is_path
        || ["${", "$(", "{", "<", "[", "`", "%s", "%("].iter().any(|it| value.starts_with(it))
        || words(value).next().is_none()
        || is_among(value, STOCK_WORDS)
}

/// Whether a value is a word that output is full of, as when the password is `postgres`.
pub(super) fn is_default(value: &str) -> bool {
    is_among(value, DEFAULT_WORDS) || is_among(value, STOCK_WORDS)
}

/// Whether a value is spelt as the names of tests and files are: plain words, joined by `_` or `-`.
pub(super) fn is_wordy(value: &str) -> bool {
    value.contains(['_', '-'])
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && !has_random_word(value, 4)
}

/// Whether a value is wordy, and says in so many words that it is made up.
pub(super) fn is_dummy(value: &str) -> bool {
    is_wordy(value) && words(value).any(|word| is_among(word, MADE_UP_PARTS))
}

/// Whether a value reads as a word, a number, an address or a list of those.
pub(super) fn is_plain(value: &str) -> bool {
    value.chars().all(|it| it.is_alphanumeric() || " _-.,:/".contains(it))
        && !has_random_word(value, 6)
}

/// Whether a value that looks random was typed along the alphabet or the digits.
pub(super) fn is_typed(value: &str) -> bool {
    ["123456", "abcdef", "ABCDEF", "abc123", "000000"].iter().any(|run| value.contains(run))
}

/// Whether a value is one that people write in examples and test settings.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_made_up = |word: &str| {
        let word = word.trim_end_matches(|it: char| it.is_ascii_digit()).to_ascii_lowercase();
        is_among(&word, MADE_UP_WORDS)
            || MADE_UP_PARTS.split(' ').any(|part| word.starts_with(part) || word.ends_with(part))
    };
    let is_filler = |word: &str| {
        let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
        (word.len() - stem.len() <= 6 && (stem.is_empty() || is_among(stem, DEFAULT_WORDS)))
            || word.bytes().all(|byte| byte == word.as_bytes()[0])
    };
    is_absent(value)
        || words(value).all(is_filler)
        || (words(value).any(is_made_up)
            && words(value).all(|word| is_made_up(word) || !has_random_word(word, 8)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_told_from_values() {
        let placeholders = "dummy test-key-123 put-yours-here ${TOKEN} $TOKEN \
            <token> postgres 3000 \
            not-a-real-secret sk_test_123 changeme 00000000000000000000 /run/secrets/db ****";
        for value in placeholders.split(' ') {
            assert!(is_placeholder(value), "{value}");
        }
        for value in ["hunter2", "correct-horse", "test_4kq9Zt71mmXw", "$ecr3tive", "/9k2Lq+7/x"] {
            assert!(!is_placeholder(value), "{value}");
        }
    }
}

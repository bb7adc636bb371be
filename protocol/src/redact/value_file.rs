//! Files that are one secret and nothing else, as Docker's secrets and Ansible's vault password
//! are.

use super::{
    is_among,
    values::{has_random_word, is_placeholder},
};

const NAME_WORDS: &str = "password passwd passphrase pass pwd pw secret token key apikey";

/// Whether a file is named or placed as such a file is. Only its content can confirm that.
pub fn is_value_file(folder: &str, name: &str) -> bool {
    let has_word = |list| name.split(['.', '-', '_']).any(|word| is_among(word, list));
    let extension = name.trim_start_matches('.').rsplit_once('.').map(|(_, extension)| extension);
    extension.is_none_or(|it| it == "txt" || is_among(it, NAME_WORDS))
        && (has_word(NAME_WORDS) || is_among(folder, "secrets .secrets"))
        && !has_word("public pub")
}

/// The content, if it is one word that was not simply typed.
pub(super) fn secret(content: &[u8]) -> Option<String> {
    let value = str::from_utf8(content).ok()?.trim();
    let is_one_word = !value.contains(|it: char| it.is_whitespace() || it.is_control());
    (is_one_word && has_random_word(value, 5) && !is_placeholder(value)).then(|| value.into())
}

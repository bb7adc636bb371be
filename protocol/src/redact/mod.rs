//! Keeps secrets out of whatever is stored or shown.
//!
//! A secret is recognised in three ways: by its shape, by the name that stands before it, or
//! because its value is known from the environment or a dotenv file. Hiding too much has a price as
//! well, since it hides the failure that someone needs to read.

mod colours;
mod continued;
mod credential;
mod dotenv;
mod known;
mod labelled;
mod logins;
mod names;
mod private_key;
mod settings;
mod shapes;
mod stream;
mod summary;
mod value_file;
mod values;

use std::ops::Range;

pub use credential::is_credential;
pub use dotenv::is_dotenv;
pub use known::Secrets;
pub use stream::Redactor;
pub use summary::summary;
pub(crate) use summary::{SUMMARY_LENGTH, check_public};
pub use value_file::is_value_file;

/// A regular expression, compiled on first use.
macro_rules! pattern {
    ($kind:ty, $source:expr) => {{
        static PATTERN: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Where a secret is in a text.
struct Found {
    /// What had to be seen to recognise the secret.
    whole: Range<usize>,
    secret: Range<usize>,
    kind: &'static str,
}

/// The secrets that can be recognised without knowing them. They may overlap. None spans lines.
fn recognise(text: &[u8]) -> Vec<Found> {
    let mut found = shapes::find(text);
    found.extend(labelled::find(text));
    found
}

/// Whether a text holds a secret that has a known shape or a telling name.
pub fn holds_secret(text: &[u8]) -> bool {
    !recognise(text).is_empty()
}

/// Whether `word` is in a list whose items are parted by spaces, in any case.
fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|item| item.eq_ignore_ascii_case(word))
}

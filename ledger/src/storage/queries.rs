//! Finds a query by name in an area's `queries.sql`, while compiling.

/// The statement under `-- name: …` in the `queries.sql` beside the calling file.
macro_rules! query {
    ($name:literal) => {
        const {
            let heading = concat!("-- name: ", $name, "\n");
            $crate::storage::named_query(include_str!("queries.sql"), heading)
        }
    };
}

/// The text from `heading` up to the first line that ends with a semicolon.
pub(crate) const fn named_query<'a>(script: &'a str, heading: &str) -> &'a str {
    let rest = script.split_at(position(script, heading) + heading.len()).1;
    rest.split_at(position(rest, ";\n")).0
}

/// `str::find` cannot run while compiling.
const fn position(text: &str, wanted: &str) -> usize {
    let (text, wanted) = (text.as_bytes(), wanted.as_bytes());
    let (mut start, mut matched) = (0, 0);
    while matched < wanted.len() {
        assert!(start + matched < text.len(), "queries.sql has no query with this name");
        if text[start + matched] == wanted[matched] {
            matched += 1;
        } else {
            (start, matched) = (start + 1, 0);
        }
    }
    start
}

//! Secrets that stand on a later line than their name, as in YAML's blocks and Kubernetes' lists of
//! variables. Each is judged as if it stood right after the name.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{
    Found,
    labelled::{self, LONGEST_NAME, is_name_byte},
    names,
};

/// Reads lines in order, and remembers a name that still waits for its value.
#[derive(Default)]
pub(super) struct Continued(Option<Waiting>);

struct Waiting {
    name: Vec<u8>,
    layout: Layout,
}

#[derive(Clone, Copy)]
enum Layout {
    /// `name: NAME`, and then `value: …`.
    Record,
    /// `NAME: |`, and then the lines that are indented further than this one.
    Block { indent: usize },
}

impl Continued {
    /// Takes the next lines.
    pub(super) fn find(&mut self, text: &[u8]) -> Vec<Found> {
        let (mut found, mut start) = (Vec::new(), 0);
        while start < text.len() {
            if self.0.is_none() {
                let Some(skipped) = next_line_with_clue(&text[start..]) else { break };
                start += skipped;
            }
            let end =
                memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |at| start + at);
            let line = text[start..end].trim_ascii_end();
            if !line.is_empty() {
                let waiting = self.0.take();
                if let Some(Waiting { name, layout }) = &waiting
                    && let Some(at) = layout.value_in(line)
                {
                    found.extend(secret_after(name, &line[at..], start + at));
                    self.0 = matches!(layout, Layout::Block { .. }).then_some(waiting).flatten();
                }
                self.0 = self.0.take().or_else(|| Waiting::at_end_of(line));
            }
            start = end + 1;
        }
        found
    }
}

impl Waiting {
    fn at_end_of(line: &[u8]) -> Option<Self> {
        let (name, layout) = match line {
            [head @ .., b':', b' ', b'|' | b'>']
            | [head @ .., b':', b' ', b'|' | b'>', b'-' | b'+'] => {
                (split_last_name(head).1, Layout::Block { indent: indent(line) })
            }
            _ => {
                let (head, name) = split_last_name(line);
                let (_, field) = split_last_name(trim_quotes(head).strip_suffix(b":")?);
                let is_name =
                    [&b"name"[..], b"key"].iter().any(|it| field.eq_ignore_ascii_case(it));
                (is_name.then_some(name)?, Layout::Record)
            }
        };
        names::suspicion(str::from_utf8(name).ok()?).map(|_| Self { name: name.into(), layout })
    }
}

impl Layout {
    /// Where the value begins, if this line has it.
    fn value_in(self, line: &[u8]) -> Option<usize> {
        match self {
            Self::Block { indent: outer } => Some(indent(line)).filter(|inner| *inner > outer),
            Self::Record => {
                let colon = memchr::memchr(b':', line)?;
                split_last_name(&line[..colon])
                    .1
                    .eq_ignore_ascii_case(b"value")
                    .then_some(colon + 1)
            }
        }
    }
}

/// Where the next line begins that may end in a waiting name. Few do, and the rest need no reading.
fn next_line_with_clue(text: &[u8]) -> Option<usize> {
    static CLUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let clues = [": |", ": >", "ame:", "ame\":", "ame':", "ey:", "ey\":", "ey':"];
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(clues)
            .expect("a few words")
    });
    // Most paths have no colon, and then nothing is built.
    memchr::memchr(b':', text)?;
    let clue = CLUES.find(text)?.start();
    Some(memchr::memrchr2(b'\n', b'\r', &text[..clue]).map_or(0, |end| end + 1))
}

/// `offset` is where the value is in the text.
fn secret_after(name: &[u8], value: &[u8], offset: usize) -> Option<Found> {
    let label = [name, b": "].concat();
    let Found { secret, kind, .. } =
        labelled::find(&[&label, value].concat()).into_iter().next()?;
    let start = offset + secret.start.checked_sub(label.len())?;
    let secret = start..start + secret.len();
    Some(Found { whole: secret.clone(), secret, kind })
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn trim_quotes(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| !b"\"', ".contains(byte)).map_or(0, |last| last + 1)]
}

fn split_last_name(text: &[u8]) -> (&[u8], &[u8]) {
    let text = trim_quotes(text);
    let name = text.iter().rev().take(LONGEST_NAME);
    text.split_at(text.len() - name.take_while(|&&it| is_name_byte(it) || it == b'.').count())
}

//! Redacts output as it arrives, however it is split into writes, in bounded memory.

use super::{Found, Secrets, colours::Uncoloured, continued::Continued, private_key, recognise};

/// A line longer than this is released in parts.
const LONGEST_LINE: usize = 64 << 10;
/// How much of such a line is held back, since a secret may have begun there.
const OVERLAP: usize = 8 << 10;
/// A private key with no closing line hides no more than this.
const LONGEST_KEY: usize = 16 << 10;

pub struct Redactor {
    secrets: Secrets,
    pending: Vec<u8>,
    /// How much of `pending` has been searched already, and was held back.
    searched: usize,
    /// How many more bytes to hide, while inside a private key.
    key_budget: usize,
    continued: Continued,
    redacted: bool,
}

impl Redactor {
    pub fn new(secrets: Secrets) -> Self {
        Self {
            secrets,
            pending: Vec::new(),
            searched: 0,
            key_budget: 0,
            continued: Continued::default(),
            redacted: false,
        }
    }

    /// Takes more output and returns what is now safe to release: as a rule, whole lines.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.pending.extend_from_slice(bytes);
        if memchr::memchr2(b'\n', b'\r', bytes).is_none() && self.pending.len() <= LONGEST_LINE {
            return Vec::new();
        }
        // A huge secret that comes in small writes must not be searched anew for each of them.
        if self.searched > LONGEST_LINE && self.pending.len() < 2 * self.searched {
            return Vec::new();
        }
        let decided = self.secrets.unfinished(&self.pending);
        let cut = match memchr::memrchr2(b'\n', b'\r', &self.pending[..decided]) {
            Some(line_end) if decided - line_end <= LONGEST_LINE => line_end + 1,
            _ if decided > LONGEST_LINE => decided - OVERLAP,
            _ => 0,
        };
        self.release(cut)
    }

    /// Returns what was held back.
    pub fn finish(&mut self) -> Vec<u8> {
        self.release(self.pending.len())
    }

    pub(super) fn finish_with(mut self, bytes: &[u8]) -> Vec<u8> {
        self.pending.extend_from_slice(bytes);
        self.finish()
    }

    /// Whether anything has been removed.
    pub fn redacted(&self) -> bool {
        self.redacted
    }

    fn release(&mut self, mut cut: usize) -> Vec<u8> {
        let text = std::mem::take(&mut self.pending);
        let plain = Uncoloured::new(&text);
        let mut found = recognise(&plain.text);
        found.extend(self.secrets.find(&plain.text));
        for it in &mut found {
            (it.whole, it.secret) = (plain.in_original(&it.whole), plain.in_original(&it.secret));
        }
        // Never cut through a secret, unless holding it whole would take unbounded memory.
        found.sort_by_key(|it| it.whole.start);
        for it in found.iter().rev() {
            if it.whole.start < cut && cut < it.whole.end {
                let too_long = text.len() - it.whole.start > 16 * LONGEST_LINE;
                cut = if too_long { text.len() } else { it.whole.start };
            }
        }
        found.retain(|it| it.whole.start < cut);
        // These two remember earlier lines, so they must see each line once: as it is released.
        let released = Uncoloured::new(&text[..cut]);
        self.find_keys(&released, &mut found);
        let continued = self.continued.find(&released.text).into_iter();
        found.extend(continued.map(|it| Found { secret: released.in_original(&it.secret), ..it }));
        found.sort_by_key(|it| it.secret.start);

        let mut output = Vec::with_capacity(cut);
        let mut done = 0;
        for it in found {
            if it.secret.start >= done {
                output.extend_from_slice(&text[done..it.secret.start]);
                if !it.kind.is_empty() {
                    output.extend_from_slice(format!("[REDACTED:{}]", it.kind).as_bytes());
                }
            }
            done = done.max(it.secret.end);
            self.redacted = true;
        }
        output.extend_from_slice(&text[done.min(cut)..cut]);
        self.pending = text[cut..].to_vec();
        self.searched = self.pending.len();
        output
    }

    /// Adds the private keys in `text`. The rest of a key that began earlier gets no second marker.
    fn find_keys(&mut self, plain: &Uncoloured, found: &mut Vec<Found>) {
        let (text, mut at) = (&*plain.text, 0);
        while at < text.len() {
            let mut kind = "";
            if self.key_budget == 0 {
                let Some(opening) = private_key::opening(&text[at..]) else { return };
                (at, kind, self.key_budget) = (at + opening.start, "private-key", LONGEST_KEY);
            }
            let within = &text[at..text.len().min(at + self.key_budget)];
            let closing = private_key::closing(within);
            let length = closing.as_ref().map_or(within.len(), |line| line.end);
            self.key_budget = if closing.is_some() { 0 } else { self.key_budget - length };
            let key = plain.in_original(&(at..at + length));
            found.push(Found { whole: key.clone(), secret: key, kind });
            at += length;
        }
    }
}

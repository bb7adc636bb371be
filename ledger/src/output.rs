use std::collections::VecDeque;

use stillgreen_protocol::{
    OutputLimit,
    redact::{Redactor, Secrets},
};

/// One stream of a job, redacted and cut to its limit.
#[derive(Default)]
pub struct Output {
    pub(crate) stored: Vec<u8>,
    pub(crate) observed_bytes: u64,
    pub(crate) redacted: bool,
    pub(crate) truncated: bool,
}

/// Redacts a stream as it comes, and keeps its start and its end in bounded memory.
pub struct Collector {
    redactor: Redactor,
    limit: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    observed_bytes: u64,
    dropped_bytes: usize,
}

impl Collector {
    pub fn new(limit: OutputLimit, secrets: &Secrets) -> Self {
        Self {
            redactor: Redactor::new(secrets.clone()),
            limit: limit.0 as usize,
            start: Vec::new(),
            end: VecDeque::new(),
            observed_bytes: 0,
            dropped_bytes: 0,
        }
    }

    /// Returns what may now be shown.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.observed_bytes += bytes.len() as u64;
        let released = self.redactor.push(bytes);
        self.keep(&released);
        released
    }

    /// Also returns the rest of what may be shown.
    pub fn finish(mut self) -> (Output, Vec<u8>) {
        let released = self.redactor.finish();
        self.keep(&released);
        let truncated = self.dropped_bytes > 0;
        if truncated {
            let notice = b"\n[stillgreen left out the middle of this output]\n";
            // The notice counts towards the limit.
            self.end.drain(..notice.len().min(self.end.len()));
            self.start.extend(notice.iter().take(self.limit - self.limit / 2));
        }
        self.start.extend(&self.end);
        let (observed_bytes, redacted) = (self.observed_bytes, self.redactor.redacted());
        (Output { stored: self.start, observed_bytes, redacted, truncated }, released)
    }

    fn keep(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(self.limit / 2 - self.start.len()));
        self.start.extend_from_slice(first);
        self.end.extend(rest);
        let excess = self.end.len().saturating_sub(self.limit - self.limit / 2);
        self.end.drain(..excess);
        self.dropped_bytes += excess;
    }
}

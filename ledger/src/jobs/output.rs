//! Collects a job's output, redacted and within its size limit.

use std::collections::VecDeque;

use stillgreen_protocol::{
    OutputLimit,
    redact::{Redactor, Secrets},
};

/// Past this a buffer takes its full size at once, since each doubling leaves a copy to be freed.
const LARGE_OUTPUT: usize = 1 << 20;

/// One stream of a job, redacted and cut to its limit.
#[derive(Default)]
pub struct Output {
    pub(crate) stored: Vec<u8>,
    pub(crate) observed_bytes: u64,
    pub(crate) redacted: bool,
    pub(crate) truncated: bool,
}

impl Output {
    /// Removes secrets that became known only after the stream was collected.
    pub fn redact_again(&mut self, limit: OutputLimit, secrets: &Secrets) {
        let mut collector = Collector::new(limit, secrets);
        for chunk in std::mem::take(&mut self.stored).chunks(64 << 10) {
            collector.push(chunk);
        }
        let (again, _) = collector.finish();
        self.stored = again.stored;
        self.redacted |= again.redacted;
        self.truncated |= again.truncated;
    }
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

    /// Ends the stream. Returns the output, and the last bytes that may be shown.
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
        let (start_limit, end_limit) = (self.limit / 2, self.limit - self.limit / 2);
        let (first, rest) = bytes.split_at(bytes.len().min(start_limit - self.start.len()));
        if self.start.len() > LARGE_OUTPUT {
            self.start.reserve_exact(start_limit - self.start.len());
        }
        self.start.extend_from_slice(first);
        if rest.is_empty() {
            return;
        }
        // Room is made first: a ring that once overflowed would double, and then use all of itself.
        let excess = (self.end.len() + rest.len()).saturating_sub(end_limit);
        let from_end = excess.min(self.end.len());
        self.end.drain(..from_end);
        self.end.reserve_exact(end_limit - self.end.len());
        self.end.extend(&rest[excess - from_end..]);
        self.dropped_bytes += excess;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_and_the_end_are_kept_however_the_output_is_split() {
        let text: String = (0..500).map(|number| format!("{number}\n")).collect();
        let notice = "\n[stillgreen left out the middle of this output]\n";
        let expected = [&text[..100], notice, &text[text.len() - 100 + notice.len()..]].concat();
        for size in [1, 7, 150, text.len()] {
            let mut collector = Collector::new(OutputLimit(200), &Secrets::default());
            text.as_bytes().chunks(size).for_each(|chunk| drop(collector.push(chunk)));
            assert!(collector.end.capacity() <= 100);
            assert_eq!(collector.finish().0.stored, expected.as_bytes());
        }
    }
}

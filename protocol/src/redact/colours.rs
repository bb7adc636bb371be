//! Output without its colour codes, which can stand before a secret or in the middle of one.

use std::{borrow::Cow, ops::Range};

use crate::escapes::colour_length;

pub(super) struct Uncoloured<'a> {
    pub text: Cow<'a, [u8]>,
    /// For each code: where it was in `text`, and how many bytes had been left out by its end.
    gaps: Vec<(usize, usize)>,
}

impl<'a> Uncoloured<'a> {
    pub(super) fn new(coloured: &'a [u8]) -> Self {
        let (mut text, mut gaps, mut done) = (Vec::new(), Vec::new(), 0);
        for escape in memchr::memchr_iter(0x1b, coloured) {
            if let Some(length) = colour_length(&coloured[escape..]) {
                text.extend_from_slice(&coloured[done..escape]);
                done = escape + length;
                gaps.push((text.len(), done - text.len()));
            }
        }
        if gaps.is_empty() {
            return Self { text: coloured.into(), gaps };
        }
        text.extend_from_slice(&coloured[done..]);
        Self { text: text.into(), gaps }
    }

    /// Where a part of `text` that is not empty was, with the codes inside it and none around it.
    pub(super) fn in_original(&self, part: &Range<usize>) -> Range<usize> {
        let original = |at: usize| {
            let earlier = &self.gaps[..self.gaps.partition_point(|(place, _)| *place <= at)];
            at + earlier.last().map_or(0, |(_, left_out)| *left_out)
        };
        original(part.start)..original(part.end - 1) + 1
    }
}

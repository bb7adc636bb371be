//! A git process that answers one question after another. No answer is an error, never a no.

use std::{
    io::{self, BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    process::ChildStdout,
};

use super::{Git, process::Process};
use crate::{Error, Result};

/// Git's input holds this much, so writing no more at once cannot block while git waits to be read.
const BATCH_BYTES: usize = 4096;

pub(super) type Answers = BufReader<ChildStdout>;

/// Git is started by the first question.
pub(super) struct Conversation {
    unstarted: Option<Git>,
    running: Option<(Process, UnixStream, Answers)>,
}

impl Conversation {
    pub(super) fn new(git: Git) -> Self {
        Self { unstarted: Some(git), running: None }
    }

    /// Sends `question`, and has `read` take the whole answer.
    pub(super) fn ask<T>(
        &mut self,
        question: &[u8],
        read: impl FnOnce(&mut Answers) -> io::Result<T>,
    ) -> Result<T> {
        if let Some(git) = self.unstarted.take() {
            let (process, questions, answers) = git.spawn()?;
            self.running = Some((process, questions, BufReader::new(answers)));
        }
        let Some((process, mut questions, mut answers)) = self.running.take() else {
            return Err(Error::Io(io::Error::other("git has failed at an earlier question")));
        };
        match questions.write_all(question).and_then(|()| read(&mut answers)) {
            Ok(answer) => {
                self.running = Some((process, questions, answers));
                Ok(answer)
            }
            Err(_) => {
                drop((questions, answers));
                Err(process.wait().into())
            }
        }
    }

    /// Like [`Conversation::ask`] for each question, with fewer turns.
    pub(super) fn ask_each<T>(
        &mut self,
        questions: impl Iterator<Item = Vec<u8>>,
        read: impl Fn(&mut Answers) -> io::Result<T>,
    ) -> Result<Vec<T>> {
        let mut questions = questions.peekable();
        let mut all = Vec::new();
        while let Some(mut batch) = questions.next() {
            let mut count = 1;
            while let Some(next) = questions.next_if(|next| batch.len() + next.len() <= BATCH_BYTES)
            {
                batch.extend(next);
                count += 1;
            }
            let answers: Vec<T> =
                self.ask(&batch, |answers| (0..count).map(|_| read(answers)).collect())?;
            all.extend(answers);
        }
        Ok(all)
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        if let Some((process, questions, answers)) = self.running.take() {
            drop((questions, answers));
            process.wait();
        }
    }
}

/// The bytes before the next `end`. It fails if the output stops short of one.
pub(super) fn read_field(answers: &mut Answers, end: u8) -> io::Result<Vec<u8>> {
    let mut field = Vec::new();
    answers.read_until(end, &mut field)?;
    field.pop_if(|last| *last == end).ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(field)
}

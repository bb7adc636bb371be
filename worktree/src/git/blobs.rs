//! The content of git's objects.

use std::io::{self, Read};

use super::{
    ObjectId, Repository, Scratch,
    conversation::{Answers, Conversation, read_field},
};
use crate::Result;

/// Reads any number of blobs, and fetches none. `None` is git's own word that one is missing.
pub(crate) struct Blobs<'a> {
    repository: &'a Repository,
    readers: Option<Readers>,
}

struct Readers {
    sizes: Conversation,
    contents: Conversation,
    /// In a partial clone, git dies of a blob that it may not fetch. From here it is just missing.
    _scratch: Option<Scratch>,
}

impl<'a> Blobs<'a> {
    pub(crate) fn new(repository: &'a Repository) -> Self {
        Self { repository, readers: None }
    }

    pub(crate) fn size(&mut self, oid: ObjectId) -> Result<Option<u64>> {
        self.readers()?.sizes.ask(format!("{oid}\n").as_bytes(), read_size)
    }

    pub(crate) fn read(&mut self, oid: ObjectId) -> Result<Option<Vec<u8>>> {
        self.readers()?.contents.ask(format!("{oid}\n").as_bytes(), |answers| {
            let Some(size) = read_size(answers)? else { return Ok(None) };
            let mut content = vec![0; size as usize + 1];
            answers.read_exact(&mut content)?;
            content.pop();
            Ok(Some(content))
        })
    }

    fn readers(&mut self) -> Result<&mut Readers> {
        let Self { repository, readers } = self;
        if let Some(readers) = readers {
            return Ok(readers);
        }
        let is_partial = repository.config.is_partial_clone();
        let scratch = is_partial.then(|| Scratch::beside(repository)).transpose()?;
        let [sizes, contents] = ["--batch-check", "--batch"].map(|option| {
            Conversation::new(match &scratch {
                Some(scratch) => scratch.git(&["cat-file", option]),
                None => repository.git(&["cat-file", option]),
            })
        });
        Ok(readers.insert(Readers { sizes, contents, _scratch: scratch }))
    }
}

/// Reads `OID TYPE SIZE`, or `OID missing`.
fn read_size(answers: &mut Answers) -> io::Result<Option<u64>> {
    let header = read_field(answers, b'\n')?;
    match String::from_utf8_lossy(&header).split(' ').collect::<Vec<_>>()[..] {
        [_, "missing"] => Ok(None),
        [_, _, size] => size.parse().map(Some).map_err(io::Error::other),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

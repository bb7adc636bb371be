//! Partial clones, which lack some trees and blobs until they are fetched.

use super::{Git, Network, Repository};
use crate::{Error, Result};

impl Repository {
    /// The output of a command whose objects nothing can stand in for. Only if it fails in a
    /// partial clone may git fetch them, and the repository then keeps them.
    pub(crate) fn output_fetching(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        match self.git(arguments).output() {
            Err(Error::Git { .. }) if self.config.is_partial_clone() => {
                Git::new(&self.root, arguments).network(Network::MissingObjects).output()
            }
            output => output,
        }
    }
}

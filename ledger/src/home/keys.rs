//! The home's own secrets, and the digests that are keyed with them.

use std::io::{self, Write};

use hmac::{Hmac, KeyInit, Mac};
use stillgreen_protocol::Digest;

use crate::{Error, Home, Kind, Result, files::read_private, random_bytes};

const KEY: &str = "key";

impl Home {
    /// A new key would refuse every token of a ledger that was copied here.
    pub fn require_key(&self) -> Result<()> {
        match self.path().join(KEY) {
            path if path.exists() => Ok(()),
            path => Err(Kind::Precondition
                .because(format!("there is no {}, so no token could be accepted", path.display()))
                .hint("copy it from the home that this ledger came from")),
        }
    }

    /// A keyed digest. Each purpose gets a key of its own from the home's one secret.
    pub fn keyed_digest(&self, purpose: &str, message: &[u8]) -> Result<Digest> {
        let mut mac =
            Hmac::<sha2::Sha256>::new_from_slice(&self.secret(KEY)?.0).expect("any length will do");
        mac.update(&Digest::of(purpose).0);
        mac.update(message);
        Ok(Digest(mac.finalize().into_bytes().into()))
    }

    /// Random bytes in a private file, made on first use.
    pub fn secret(&self, name: &str) -> Result<Digest> {
        let path = self.folder("")?.join(name);
        if !path.exists() {
            let create = || -> io::Result<()> {
                let mut file = tempfile::NamedTempFile::new_in(self.path())?;
                writeln!(file, "{}", Digest(random_bytes()))?;
                file.as_file().sync_all()?;
                // Another process may have made it meanwhile, and then its key stands.
                file.persist_noclobber(&path)
                    .map(drop)
                    .or_else(|it| if path.exists() { Ok(()) } else { Err(it.error) })
            };
            create().map_err(Error::unwritable_home)?;
        }
        read_private(&path)?.parse().map_err(|_| {
            Kind::Precondition.because(format!("{} is damaged", path.display())).hint(
                "delete it to have a new one made; what the old one signed will then be refused",
            )
        })
    }
}

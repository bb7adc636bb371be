//! The code by which `serve --open` signs a browser in, once.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use stillgreen_ledger::{Kind, Result, random_bytes};
use stillgreen_protocol::Digest;
use tempfile::TempPath;

const LIFETIME: Duration = Duration::from_secs(10 * 60);
const FILE_PREFIX: &str = "stillgreen-sign-in-";
const FILE_SUFFIX: &str = ".html";

#[derive(Default)]
pub(crate) struct Invitation(Mutex<Option<Code>>);

/// A code that may still be traded for a token.
struct Code {
    digest: Digest,
    made_at: Instant,
    /// The redirect page is deleted when the code is dropped.
    redirect: Option<TempPath>,
}

impl Invitation {
    pub(crate) fn renew(&self) -> Digest {
        let code = Digest(random_bytes());
        *self.0.lock() =
            Some(Code { digest: Digest::of(code.0), made_at: Instant::now(), redirect: None });
        code
    }

    /// Writes a private page that leads to the link, which lasts as long as the code does. A
    /// browser is given that page, since every user of the machine can read a command line.
    pub(crate) fn redirect_to(&self, link: &str) -> io::Result<PathBuf> {
        // A browser in a snap can read neither /tmp nor the home directory's hidden folders.
        let in_home = env::home_dir().and_then(|home| write_redirect(&home, link).ok());
        let redirect = in_home.map_or_else(|| write_redirect(&env::temp_dir(), link), Ok)?;
        let path = redirect.to_path_buf();
        if let Some(code) = &mut *self.0.lock() {
            code.redirect = Some(redirect);
        }
        Ok(path)
    }

    pub(crate) fn redeem(&self, code: Digest) -> Result<()> {
        self.expire();
        self.0.lock().take_if(|known| known.digest == Digest::of(code.0)).map(drop).ok_or_else(
            || {
                Kind::Unauthenticated
                    .because("this link has been used, or has expired")
                    .hint("run `stillgreen serve --open` again")
            },
        )
    }

    /// Withdraws a code whose time is up.
    pub(crate) fn expire(&self) {
        self.0.lock().take_if(|code| code.made_at.elapsed() >= LIFETIME);
    }

    pub(crate) fn withdraw(&self) {
        self.0.lock().take();
    }
}

fn write_redirect(folder: &Path, link: &str) -> io::Result<TempPath> {
    remove_leftovers(folder);
    // Only its owner can read a temporary file.
    let mut file =
        tempfile::Builder::new().prefix(FILE_PREFIX).suffix(FILE_SUFFIX).tempfile_in(folder)?;
    let refresh = format!(r#"<meta http-equiv="refresh" content="0;url={link}">"#);
    writeln!(file, r#"<!doctype html>{refresh}<a href="{link}">Sign in</a>"#)?;
    Ok(file.into_temp_path())
}

/// A gateway that was killed could not delete its page. The code in it died with that gateway.
fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_ours = |name: &str| name.starts_with(FILE_PREFIX) && name.ends_with(FILE_SUFFIX);
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_str().is_some_and(is_ours) && age() > Some(LIFETIME) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

//! Keeps a scan between processes. A cache that is missing, damaged or foreign is not used.

use std::{env, fs, io::Write, os::unix::ffi::OsStrExt, path::Path};

use stillgreen_protocol::{Digest, Hasher};

use super::Scan;
use crate::{Symlink, read_bytes};

/// Changes with the layout of [`Scan`], or with the meaning of a field.
const LAYOUT: &str = concat!("scan 4 ", env!("CARGO_PKG_VERSION"));

impl Scan {
    pub(crate) fn load(folder: &Path, root: &Path) -> Option<Self> {
        let bytes = read_bytes(&folder.join(file_name(root)), Symlink::Follow, u64::MAX).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let (setting, scan) = body.split_first_chunk::<32>()?;
        let mut scan: Self = bitcode::decode(scan).ok()?;
        if *setting != setting_digest().0 {
            scan.controls = None;
        }
        Some(scan)
    }

    pub(crate) fn is_saved(folder: &Path, root: &Path) -> bool {
        folder.join(file_name(root)).exists()
    }

    pub(crate) fn save(&self, folder: &Path, root: &Path) -> std::io::Result<()> {
        let mut bytes = setting_digest().0.to_vec();
        bytes.extend(bitcode::encode(self));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        file.persist(folder.join(file_name(root)))?;
        Ok(())
    }
}

fn file_name(root: &Path) -> String {
    Digest::of_sized([LAYOUT.as_bytes(), root.as_os_str().as_bytes()]).hex()
}

/// The variables that decide which configuration git reads. Under others, it must list again.
fn setting_digest() -> Digest {
    let mut variables: Vec<_> = env::vars_os()
        .filter(|(name, _)| {
            name == "HOME"
                || name == "XDG_CONFIG_HOME"
                || name.as_bytes().starts_with(b"GIT_CONFIG_")
        })
        .collect();
    variables.sort();
    let mut hasher = Hasher::default();
    for (name, value) in variables {
        hasher.add_sized(name.as_bytes());
        hasher.add_sized(value.as_bytes());
    }
    hasher.finish()
}

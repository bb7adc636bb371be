//! Git's configuration, and the files that it comes from.

use std::{
    collections::BTreeSet,
    env,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Git, fields};
use crate::Result;

pub(crate) struct Config {
    settings: Vec<Setting>,
}

struct Setting {
    file: Option<PathBuf>,
    key: String,
    value: Vec<u8>,
}

impl Config {
    pub(super) fn read(root: &Path) -> Result<Self> {
        let output = Git::new(root, &["config", "-z", "--list", "--show-origin"]).output()?;
        let fields: Vec<&[u8]> = fields(&output).collect();
        let settings = fields.chunks_exact(2).map(|pair| {
            let mut parts = pair[1].splitn(2, |byte| *byte == b'\n');
            Setting {
                file: pair[0].strip_prefix(b"file:").map(|path| root.join(OsStr::from_bytes(path))),
                key: String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned(),
                value: parts.next().unwrap_or(b"true").to_vec(),
            }
        });
        Ok(Self { settings: settings.collect() })
    }

    /// `key` has its section and its name in lower case.
    pub(crate) fn get(&self, key: &str) -> Option<&[u8]> {
        self.settings.iter().rfind(|setting| setting.key == key).map(|setting| &setting.value[..])
    }

    pub(crate) fn is_on(&self, key: &str, default: bool) -> bool {
        let off: [&[u8]; 5] = [b"", b"false", b"no", b"off", b"0"];
        self.get(key).map_or(default, |value| !off.iter().any(|it| it.eq_ignore_ascii_case(value)))
    }

    pub(super) fn remotes(&self) -> BTreeSet<&str> {
        let keys = self.settings.iter().map(|setting| &setting.key);
        keys.filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url")).collect()
    }

    /// Whether a remote has promised objects that may not be here.
    pub(crate) fn is_partial_clone(&self) -> bool {
        self.settings.iter().any(|Setting { key, .. }| {
            let is_promise = key.ends_with(".promisor") || key.ends_with(".partialclonefilter");
            key == "extensions.partialclone" || (key.starts_with("remote.") && is_promise)
        })
    }

    /// Every file that holds, or would hold if it existed, a setting or the user's ignore rules.
    /// `None` if one of them is named in a way that only git can resolve.
    pub(crate) fn files(&self, root: &Path) -> Option<Vec<PathBuf>> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let home = variable("HOME");
        let xdg = variable("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
        let resolve = |value: &[u8], base: &Path| match value.strip_prefix(b"~/") {
            Some(rest) => Some(home.as_ref()?.join(OsStr::from_bytes(rest))),
            None if value.starts_with(b"~") || value.starts_with(b"%(") => None,
            None => Some(base.join(OsStr::from_bytes(value))),
        };

        let mut files = vec![variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into())];
        files.extend(variable("GIT_CONFIG_GLOBAL"));
        files.extend(home.iter().map(|home| home.join(".gitconfig")));
        files.extend(xdg.iter().flat_map(|xdg| [xdg.join("git/config"), xdg.join("git/ignore")]));
        for Setting { file, key, value } in &self.settings {
            files.extend(file.clone());
            if key == "core.excludesfile" && !value.is_empty() {
                files.push(resolve(value, root)?);
            } else if key.starts_with("include") && key.ends_with(".path") {
                files.push(resolve(value, file.as_deref().and_then(Path::parent).unwrap_or(root))?);
            }
        }
        Some(files)
    }
}

//! Puts a watch on everything that a scan depends on.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsStr,
    io::{self, ErrorKind},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Watched, Watcher, subscriptions::Interest};
use crate::{
    Scan, Symlink,
    scan::Stamp,
    sys::{self, Topic},
};

impl Watcher {
    /// True if every watch was in place already. Otherwise a write may have slipped in between the
    /// scan and the new watch, and only the next scan can be relied on.
    pub(super) fn arm(&self, worktree: &Watched, scan: &Scan) -> bool {
        // An inode's number may have been reused since its watch was dropped.
        self.subscriptions.lock().drain();
        let mut wanted = HashSet::new();
        let armed = self.arm_manifest(worktree, scan, &mut wanted);
        match armed
            .and_then(|manifest| Ok(self.arm_controls(worktree, scan, &mut wanted)? && manifest))
        {
            Ok(was_armed) => {
                self.subscriptions.lock().cancel(&worktree.signal, |it| !wanted.contains(it));
                was_armed
            }
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            Err(error) => {
                let (root, room) = (worktree.root.display(), self.subscriptions.lock().room());
                tracing::info!(
                    "{root} cannot be watched, with room for {room} watches, \
                     so each read sweeps it: {error}"
                );
                self.subscriptions.lock().cancel_all(&worktree.signal);
                worktree.signal.watches.lock().exhausted |= error.kind() == ErrorKind::StorageFull;
                false
            }
        }
    }

    fn arm_manifest(
        &self,
        worktree: &Watched,
        scan: &Scan,
        wanted: &mut HashSet<Interest>,
    ) -> io::Result<bool> {
        let mut missing = Vec::new();
        let watches = worktree.signal.watches.lock();
        if watches.exhausted {
            return Err(io::Error::other("the kernel has no more watches to give"));
        } else if scan.controls.is_none() {
            return Err(io::Error::other("not all of git's own files can be named"));
        }
        for directory in &scan.directories {
            let files = directory
                .files
                .iter()
                .filter(|it| it.content.is_some())
                .map(|it| (&it.name[..], it.seen));
            for (name, seen) in files.chain([(&[][..], directory.seen)]) {
                let Some(stamp) = seen.stamp else { continue };
                let interest =
                    if name.is_empty() { Interest::Directory } else { Interest::File }(stamp.inode);
                if !watches.held.contains_key(&interest) {
                    missing.push((&directory.path, name, stamp, interest.clone()));
                }
                wanted.insert(interest);
            }
        }
        drop(watches);
        if !self.subscriptions.lock().has_room_for(missing.len()) {
            return Err(io::Error::other(format!("it needs {} more", missing.len())));
        }

        let mut local_devices = HashSet::new();
        for (directory, name, stamp, interest) in &missing {
            let path = directory.join(name).under(&worktree.root);
            if local_devices.insert(stamp.inode.0)
                && !sys::is_local(&directory.under(&worktree.root))
            {
                return Err(sys::not_local());
            }
            let topic = if name.is_empty() { Topic::Entries } else { Topic::Writes };
            let mut subscriptions = self.subscriptions.lock();
            subscriptions
                .subscribe(&worktree.signal, &path, topic, Symlink::Refuse, |_| interest.clone())?;
            // A watch is set by name, and the name may have passed to another inode.
            if Stamp::of(&path) != Some(*stamp) {
                subscriptions.cancel(&worktree.signal, |it| it == interest);
                return Err(ErrorKind::NotFound.into());
            }
        }
        Ok(missing.is_empty())
    }

    /// Git replaces its files by renaming, so each step of the way to one is watched too.
    fn arm_controls(
        &self,
        worktree: &Watched,
        scan: &Scan,
        wanted: &mut HashSet<Interest>,
    ) -> io::Result<bool> {
        let controls =
            scan.controls.iter().flatten().map(|it| Path::new(OsStr::from_bytes(&it.path)));
        let mut steps: BTreeSet<PathBuf> =
            controls.clone().flat_map(Path::ancestors).map(Path::to_owned).collect();
        for link in steps.clone().iter().filter(|it| it.is_symlink()) {
            let target = link.canonicalize().map_err(io::Error::other)?;
            steps.extend(target.ancestors().map(Path::to_owned));
        }

        let mut was_armed = true;
        let mut subscribe = |path: &Path, topic, interest: &dyn Fn(_) -> Interest| {
            match self.subscriptions.lock().subscribe(
                &worktree.signal,
                path,
                topic,
                Symlink::Follow,
                interest,
            ) {
                // Its appearance will show in the nearest directory that does exist.
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    Ok(())
                }
                Err(error) => Err(error),
                Ok((_, true)) if !sys::is_local(path) => Err(sys::not_local()),
                Ok((interest, is_new)) => {
                    was_armed &= !is_new;
                    wanted.insert(interest);
                    Ok(())
                }
            }
        };
        for step in &steps {
            if let (Some(parent), Some(name)) = (step.parent(), step.file_name()) {
                subscribe(parent, Topic::Entries, &|watch| Interest::Step(watch, name.to_owned()))?;
            }
        }
        for control in controls.filter(|it| it.is_file()) {
            subscribe(control, Topic::Writes, &Interest::Control)?;
        }
        Ok(was_armed)
    }
}

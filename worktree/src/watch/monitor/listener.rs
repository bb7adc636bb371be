//! A thread that hears each event at once, while what caused it can still be seen.

use std::{
    collections::BTreeSet,
    io::{self, PipeWriter, Write},
    os::fd::AsFd,
    sync::mpsc::{Receiver, Sender, channel},
    thread,
    time::Duration,
};

use super::watches::{Heard, Watches};
use crate::{
    RepoPath,
    sys::{Mounts, Wakeup},
};

/// A build opens files all the time. Waking for each would cost it a core.
const PAUSE: Duration = Duration::from_micros(200);

/// The thread ends when this is dropped.
pub(super) struct Listener {
    stop: PipeWriter,
    disturbed: Receiver<RepoPath>,
    heard: Receiver<Heard>,
}

impl Listener {
    pub(super) fn start(mut watches: Watches) -> io::Result<Self> {
        let mounts = Mounts::new()?;
        let (stopped, stop) = io::pipe()?;
        let ((tell_disturbed, disturbed), (tell_heard, heard)) = (channel(), channel());
        thread::Builder::new().spawn(move || {
            listen(&mut watches, &mounts, &stopped, &tell_disturbed);
            // No one waits for the rest: the kernel takes many milliseconds to close a queue.
            let _ = tell_heard.send(watches.take_heard());
        })?;
        Ok(Self { stop, disturbed, heard })
    }

    /// What has been disturbed since the last call.
    pub(super) fn news(&self) -> impl Iterator<Item = RepoPath> {
        self.disturbed.try_iter()
    }

    /// Hears every event that was queued before the call.
    pub(super) fn stop(mut self, disturbed: &mut BTreeSet<RepoPath>) -> Heard {
        let _ = self.stop.write_all(b"!");
        let heard = self.heard.recv().unwrap_or_default();
        disturbed.extend(self.news());
        heard
    }
}

fn listen(watches: &mut Watches, mounts: &Mounts, stop: &impl AsFd, news: &Sender<RepoPath>) {
    loop {
        let Wakeup { mounts_changed, must_stop } = watches.notifier.wait(mounts, stop.as_fd());
        if mounts_changed {
            watches.hear_of_a_mount();
        }
        watches.catch_up();
        for path in std::mem::take(&mut watches.disturbed) {
            let _ = news.send(path);
        }
        if must_stop {
            return;
        }
        thread::sleep(PAUSE);
    }
}

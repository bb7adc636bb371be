//! Exact live reports for almost nothing. What was read from the ledger is kept until SQLite says
//! that someone has written; what was seen of a worktree, until the kernel says the same.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use stillgreen_integrations::Issuer;
use stillgreen_ledger::{Grant, Ledger, Result, Run, now};
use stillgreen_protocol::{Digest, Finding, LiveReport, ReceiptState, RunId};
use stillgreen_worktree::{Watched, Watcher};

/// The memo starts afresh once the JSON of its receipts is larger than this.
const MEMO_BYTES: usize = 32 << 20;

pub(super) struct Live {
    memo: Mutex<Memo>,
    watcher: Watcher,
    worktrees: Mutex<HashMap<(String, Digest), Arc<Worktree>>>,
    /// A replica's paths are another machine's, so nothing found at them says anything.
    is_replica: bool,
}

struct Memo {
    /// This connection never writes, so `data_version` tells it of every write.
    ledger: Ledger,
    version: i64,
    schema_cookie: i64,
    /// The key is the digest of a token whose signature has been checked.
    grants: HashMap<Digest, Arc<Grant>>,
    runs: HashMap<RunId, Arc<Remembered>>,
    bytes: usize,
}

struct Remembered {
    sealed: ReceiptState,
    worktree: Arc<Worktree>,
}

struct Worktree {
    watched: Watched,
    was_read: AtomicBool,
}

impl Live {
    pub(super) fn new(ledger: Ledger, is_replica: bool) -> Self {
        let memo = Memo {
            ledger,
            version: -1,
            schema_cookie: -1,
            grants: HashMap::new(),
            runs: HashMap::new(),
            bytes: 0,
        };
        Self {
            memo: Mutex::new(memo),
            watcher: Watcher::default(),
            worktrees: Mutex::default(),
            is_replica,
        }
    }

    /// Every request begins here, and so sees each write that was committed before it.
    pub(super) fn grant(&self, issuer: &Issuer, token: &[u8]) -> Result<Arc<Grant>> {
        let digest = Digest::of(token);
        let mut memo = self.memo.lock();
        memo.catch_up()?;
        if let Some(grant) = memo.grants.get(&digest) {
            return Ok(Arc::clone(grant));
        }
        let grant = Arc::new(issuer.authenticate(&memo.ledger, token)?);
        memo.grants.insert(digest, Arc::clone(&grant));
        Ok(grant)
    }

    /// The report, if neither the ledger nor the worktree must be read for it.
    pub(super) fn known(&self, run: &RunId) -> Option<LiveReport> {
        let remembered = Arc::clone(self.memo.lock().runs.get(run)?);
        remembered.worktree.was_read.store(true, Relaxed);
        let finding = if self.is_replica {
            Finding::DrydockGone
        } else {
            self.watcher.known(&remembered.worktree.watched)?
        };
        Some(remembered.sealed.project(&finding, now()))
    }

    /// `None` if the Run has no receipt. It may block.
    pub(super) fn report(&self, ledger: &Ledger, run: &Run) -> Result<Option<LiveReport>> {
        let Some(remembered) = self.remember(ledger, run)? else { return Ok(None) };
        remembered.worktree.was_read.store(true, Relaxed);
        let finding = if self.is_replica {
            Finding::DrydockGone
        } else {
            self.watcher.observe(&remembered.worktree.watched)
        };
        Ok(Some(remembered.sealed.project(&finding, now())))
    }

    /// A long read calls this before each page, so as not to go on serving what it knew at its
    /// start.
    pub(super) fn catch_up(&self) -> Result<()> {
        self.memo.lock().catch_up()
    }

    fn remember(&self, ledger: &Ledger, run: &Run) -> Result<Option<Arc<Remembered>>> {
        let version = match &*self.memo.lock() {
            memo if memo.runs.contains_key(&run.id) => return Ok(memo.runs.get(&run.id).cloned()),
            memo => memo.version,
        };
        let Some(sealed) = ledger.receipts().latest(&run.id)? else { return Ok(None) };
        let watch = || {
            Arc::new(Worktree {
                watched: Watched::new(ledger.runs().observer(run)),
                was_read: true.into(),
            })
        };
        let worktree = Arc::clone(
            self.worktrees.lock().entry((run.root.clone(), run.root_sha256)).or_insert_with(watch),
        );
        let remembered = Arc::new(Remembered { sealed, worktree });

        let mut memo = self.memo.lock();
        // If the memo has moved on meanwhile, this may be older than the rest of it.
        if memo.version == version && remembered.sealed.is_lasting() {
            if memo.bytes > MEMO_BYTES {
                memo.forget();
            }
            memo.bytes += remembered.sealed.receipt().json().len();
            memo.runs.insert(run.id.clone(), Arc::clone(&remembered));
        }
        Ok(Some(remembered))
    }

    /// Gives back the watches and the memory of each worktree that was not read since the last
    /// call.
    pub(super) fn release_idle(&self) {
        let worktrees: Vec<_> = self.worktrees.lock().values().cloned().collect();
        for worktree in worktrees.into_iter().filter(|it| !it.was_read.swap(false, Relaxed)) {
            self.watcher.release(&worktree.watched);
        }
        self.worktrees.lock().retain(|_, it| {
            it.was_read.load(Relaxed) || Arc::strong_count(it) > 1 || it.watched.is_held()
        });
    }

    pub(super) fn watch_count(&self) -> usize {
        self.watcher.watch_count()
    }
}

impl Memo {
    fn catch_up(&mut self) -> Result<()> {
        let version = self.ledger.storage().data_version()?;
        if version != self.version {
            self.forget();
            let schema_cookie = self.ledger.storage().schema_cookie()?;
            if schema_cookie != self.schema_cookie {
                self.ledger.storage().check_schema()?;
            }
            (self.version, self.schema_cookie) = (version, schema_cookie);
        }
        Ok(())
    }

    fn forget(&mut self) {
        self.grants.clear();
        self.runs.clear();
        self.bytes = 0;
    }
}

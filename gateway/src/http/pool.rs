//! Runs blocking work on the ledger, a bounded amount at a time.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use stillgreen_ledger::{Access, Error, Home, Kind, Ledger, Result};
use tokio::sync::Semaphore;

const LONGEST_WAIT: Duration = Duration::from_secs(15);
const LONGEST_QUEUE: usize = 256;

pub(super) struct Pool {
    home: Home,
    access: Access,
    idle: Mutex<Vec<Ledger>>,
    /// The lanes are apart, so that writers who wait for the ledger hold up no reader.
    pub reading: Lane,
    pub writing: Lane,
}

pub(super) struct Lane {
    working: Arc<Semaphore>,
    waiting: Semaphore,
}

impl Pool {
    pub(super) fn open(home: Home, read_only: bool) -> Result<Self> {
        let access = if read_only { Access::Read } else { Access::Write };
        match access {
            Access::Read => home.unchecked_ledger(access)?.storage().check_schema()?,
            Access::Write => drop(home.ledger()?),
        }
        let lane = |width| Lane {
            working: Arc::new(Semaphore::new(width)),
            waiting: Semaphore::new(LONGEST_QUEUE),
        };
        Ok(Self { home, access, idle: Mutex::default(), reading: lane(8), writing: lane(4) })
    }

    pub(super) fn connect(&self) -> Result<Ledger> {
        self.home.pooled_ledger(self.access)
    }

    pub(super) async fn run<T: Send + 'static>(
        &'static self,
        lane: &Lane,
        work: impl FnOnce(&Ledger) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let busy = |kind: Kind| kind.because("the gateway has too much work").hint("try again");
        let place = lane.waiting.try_acquire().map_err(|_| busy(Kind::Overloaded))?;
        let turn =
            tokio::time::timeout(LONGEST_WAIT, Arc::clone(&lane.working).acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or_else(|| busy(Kind::Unavailable))?;
        drop(place);
        let task = tokio::task::spawn_blocking(move || {
            // The work goes on if its client vanishes, and so must its hold on the lane.
            let _turn = turn;
            let idle = self.idle.lock().pop();
            let ledger = idle.map_or_else(|| self.connect(), Ok)?;
            let outcome = work(&ledger);
            self.idle.lock().push(ledger);
            outcome
        });
        task.await.map_err(|_| Error::bug())?
    }

    /// Closes the idle connections, which leaves `ledger.db` whole by itself.
    pub(super) fn close(&self) {
        self.idle.lock().clear();
    }
}

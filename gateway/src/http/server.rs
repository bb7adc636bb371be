//! The gateway's life: listening, its chores, and shutting down.

use std::{net::SocketAddr, path::PathBuf, sync::atomic::Ordering, thread, time::Duration};

use hyper_util::server::graceful::GracefulShutdown;
use stillgreen_ledger::{Home, Kind, Result};
use tokio::{
    net::TcpListener,
    runtime::Runtime,
    signal::unix::{Signal, SignalKind, signal},
    time::timeout,
};
use tokio_rustls::TlsAcceptor;

use super::{Gateway, Options, Shared, connections::accept, tls::acceptor};

const SHUTDOWN_TIME: Duration = Duration::from_secs(10);
const IDLE_WORKTREE: Duration = Duration::from_secs(600);

pub struct Server {
    runtime: Runtime,
    gateway: Shared,
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    signals: [Signal; 2],
}

impl Server {
    pub fn bind(home: Home, options: Options) -> Result<Self> {
        let tls = options.tls.as_ref().map(acceptor).transpose()?;
        let runtime = Self::runtime()?;
        let listener = runtime.block_on(TcpListener::bind(options.listen)).map_err(|error| {
            Kind::Unavailable
                .because(format!("cannot listen on {}: {error}", options.listen))
                .hint("choose another address with --listen")
        })?;
        let signals = runtime.block_on(async {
            Ok::<_, std::io::Error>([
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            ])
        })?;
        Ok(Self {
            address: listener.local_addr()?,
            gateway: Gateway::open(home, options)?,
            runtime,
            listener,
            tls,
            signals,
        })
    }

    /// Half of the cores, and at most four. Clients and checks need the rest, and answers pass
    /// one at a time through the ledger's and the watcher's barriers anyway.
    pub fn runtime() -> std::io::Result<Runtime> {
        let workers =
            thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 4));
        tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()
    }

    pub fn url(&self) -> String {
        format!("http{}://{}", if self.tls.is_some() { "s" } else { "" }, self.address)
    }

    /// The code is in the fragment, which a browser sends to no one.
    pub(crate) fn sign_in_link(&self) -> String {
        format!("{}/#code={}", self.url(), self.gateway.invitation.renew())
    }

    /// A private file that leads a browser to the link.
    pub(crate) fn sign_in_file(&self, link: &str) -> std::io::Result<PathBuf> {
        self.gateway.invitation.redirect_to(link)
    }

    /// Serves until SIGINT or SIGTERM; then finishes the requests under way and cancels the jobs.
    pub fn run(self) -> Result<()> {
        let Self { runtime, gateway, listener, tls, signals, .. } = self;
        every(Duration::from_millis(50), || gateway.telemetry.flush());
        every(IDLE_WORKTREE, || gateway.live.release_idle());
        every(Duration::from_secs(30), || gateway.invitation.expire());
        runtime.block_on(async {
            let connections = GracefulShutdown::new();
            let [mut interrupt, mut terminate] = signals;
            tokio::select! {
                () = accept(gateway, listener, tls, &connections) => {}
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            gateway.invitation.withdraw();
            gateway.stopping.store(true, Ordering::Relaxed);
            let _ = timeout(SHUTDOWN_TIME, connections.shutdown()).await;
            let _ =
                timeout(SHUTDOWN_TIME, gateway.job_slots.acquire_many(gateway.options.max_jobs))
                    .await;
        });
        runtime.shutdown_timeout(SHUTDOWN_TIME);
        gateway.pool.close();
        gateway.telemetry.flush();
        Ok(())
    }
}

fn every(interval: Duration, chore: impl Fn() + Send + 'static) {
    thread::spawn(move || {
        loop {
            thread::sleep(interval);
            chore();
        }
    });
}

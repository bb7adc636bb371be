//! The gateway. A route parses its request, calls one operation and renders the result.

mod caller;
mod connections;
mod envelope;
mod input;
mod invitation;
mod layers;
mod live;
mod openapi;
mod page;
mod pool;
mod routes;
mod server;
mod telemetry;
mod tls;

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use axum::Router;
pub use openapi::document as openapi;
pub use server::Server;
use stillgreen_integrations::Issuer;
use stillgreen_ledger::{Home, Result};
use tokio::sync::Semaphore;

use self::invitation::Invitation;

/// How many bulk reads may be under way at once. Each holds about a megabyte.
const MAX_STREAMS: usize = 64;

pub struct Options {
    pub listen: SocketAddr,
    /// The certificate chain and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// Names allowed in `Host`, besides the gateway's own address.
    pub hosts: Vec<String>,
    pub max_jobs: u32,
    pub max_connections: u32,
    pub read_only: bool,
}

struct Gateway {
    home: Home,
    options: Options,
    issuer: Issuer,
    invitation: Invitation,
    pool: pool::Pool,
    live: live::Live,
    telemetry: telemetry::Telemetry,
    job_slots: Arc<Semaphore>,
    stream_slots: Arc<Semaphore>,
    /// Set at shutdown, which cancels the running jobs.
    stopping: AtomicBool,
}

/// The gateway lives as long as the process.
type Shared = &'static Gateway;

impl Gateway {
    fn open(home: Home, options: Options) -> Result<Shared> {
        let pool = pool::Pool::open(home.clone(), options.read_only)?;
        if options.read_only {
            home.require_key()?;
        }
        Ok(Box::leak(Box::new(Self {
            issuer: Issuer::of(&home)?,
            invitation: Invitation::default(),
            live: live::Live::new(pool.connect()?, options.read_only),
            telemetry: telemetry::Telemetry::new(),
            job_slots: Arc::new(Semaphore::new(options.max_jobs as usize)),
            stream_slots: Arc::new(Semaphore::new(MAX_STREAMS)),
            stopping: AtomicBool::new(false),
            pool,
            home,
            options,
        })))
    }

    fn router(&'static self) -> Router {
        layers::around(Router::from(routes::all()).merge(page::routes()), self).with_state(self)
    }
}

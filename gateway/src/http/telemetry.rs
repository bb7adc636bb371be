//! Request logs and metrics. Both name a route by its pattern, so nothing that a client sent is in
//! them.

use std::{io::Write, time::Duration};

use axum::http::{Method, StatusCode};
use parking_lot::Mutex;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use stillgreen_ledger::now;

use super::envelope::RequestId;

/// When standard error stalls, lines past this are dropped and requests go on.
const LONGEST_BACKLOG: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash, prometheus_client::encoding::EncodeLabelSet)]
struct Labels {
    method: &'static str,
    route: String,
    status: u16,
}

pub(super) struct Telemetry {
    backlog: Mutex<Vec<u8>>,
    registry: Registry,
    requests: Family<Labels, Histogram>,
    pub connections: Gauge,
    pub running_jobs: Gauge,
    pub watches: Gauge,
}

impl Telemetry {
    pub(super) fn new() -> Self {
        let mut registry = Registry::with_prefix("stillgreen");
        let requests: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0001, 4.0, 10)));
        registry.register("request_seconds", "Time until the response began", requests.clone());
        let mut gauge = |name, help| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        };
        Self {
            connections: gauge("connections", "Open connections"),
            running_jobs: gauge("running_jobs", "Checks that this gateway is running"),
            watches: gauge("watches", "Files and directories being watched"),
            backlog: Mutex::default(),
            registry,
            requests,
        }
    }

    pub(super) fn note(
        &self,
        id: RequestId,
        method: &Method,
        route: &str,
        status: StatusCode,
        took: Duration,
    ) {
        let method = ["GET", "POST", "HEAD"].into_iter().find(|it| method == it).unwrap_or("OTHER");
        let status = status.as_u16();
        self.requests
            .get_or_create(&Labels { method, route: route.into(), status })
            .observe(took.as_secs_f64());
        self.log(format_args!("{id} {method} {route} {status} {}us", took.as_micros()));
    }

    pub(super) fn log(&self, line: std::fmt::Arguments) {
        let mut backlog = self.backlog.lock();
        if backlog.len() < LONGEST_BACKLOG {
            let _ = writeln!(backlog, "{:.3} {line}", now());
        }
    }

    /// One write for many lines; a write for each would cost as much as the request.
    pub(super) fn flush(&self) {
        let lines = std::mem::take(&mut *self.backlog.lock());
        let _ = std::io::stderr().write_all(&lines);
    }

    pub(super) fn metrics(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a String takes every write");
        text
    }
}

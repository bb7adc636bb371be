//! Accepts connections, within limits of number and of time.

use std::{sync::Arc, time::Duration};

use axum::{Router, http::StatusCode};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::{GracefulShutdown, Watcher},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::timeout,
};
use tokio_rustls::TlsAcceptor;

use super::{Shared, envelope::RequestId};

/// A request's head must arrive within this time, on a new connection or an idle one.
const HEADER_TIME: Duration = Duration::from_secs(10);

/// A client that takes none of a response for this long is dropped.
const STALL_TIME: Duration = Duration::from_secs(30);

pub(super) async fn accept(
    gateway: Shared,
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    connections: &GracefulShutdown,
) {
    let router = gateway.router();
    let slots = Arc::new(Semaphore::new(gateway.options.max_connections as usize));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely; some will be freed.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
            tokio::spawn(timeout(Duration::from_millis(250), turn_away(stream, tls.is_some())));
            continue;
        };
        let _ = stream.set_nodelay(true);
        // This option, which only Linux has, makes the kernel drop a client that stops reading.
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, STALL_TIME.as_millis() as u32);
        let (router, tls, shutdown) = (router.clone(), tls.clone(), connections.watcher());
        tokio::spawn(async move {
            gateway.telemetry.connections.inc();
            match tls {
                None => serve(stream, router, shutdown).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = timeout(HEADER_TIME, tls.accept(stream)).await {
                        serve(stream, router, shutdown).await;
                    }
                }
            }
            gateway.telemetry.connections.dec();
            drop(slot);
        });
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    router: Router,
    shutdown: Watcher,
) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIME)
        .max_buf_size(128 << 10)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    // A connection's failure is its client's business.
    let _ = shutdown.watch(connection).await;
}

/// Under TLS even a refusal costs a handshake, so the connection is only closed.
async fn turn_away(mut stream: TcpStream, is_tls: bool) -> std::io::Result<()> {
    if !is_tls {
        let body = RequestId::next().failure(
            StatusCode::SERVICE_UNAVAILABLE,
            "the gateway has too many connections; try again",
        );
        let head = format!(
            "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\n\
             retry-after: 1\r\n\
             connection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        // A client that has not yet sent its request would discard the answer.
        stream.readable().await?;
        stream.write_all(&[head.as_bytes(), &body].concat()).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    }
    Ok(())
}

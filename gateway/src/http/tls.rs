//! Sets up TLS from a certificate file and a key file.

use std::{path::PathBuf, sync::Arc};

use stillgreen_ledger::{Kind, Result};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

pub(super) fn acceptor((certificate, key): &(PathBuf, PathBuf)) -> Result<TlsAcceptor> {
    let unusable = |path: &PathBuf, error: &dyn std::fmt::Display| {
        Kind::Invalid
            .because(format!("cannot use {}: {error}", path.display()))
            .hint("give a PEM certificate chain and its PEM key")
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|error| unusable(certificate, &error))?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, &error))?;
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|it| it.with_no_client_auth().with_single_cert(chain, private));
    Ok(Arc::new(config.map_err(|error| unusable(certificate, &error))?).into())
}

//! The `stillgreen` program: it runs checks, and serves the ledger on the command line and over HTTP.

mod attest;
mod backup;
pub mod cli;
mod files;
mod forge;
mod home;
mod hooks;
pub mod http;
mod init;
mod jobs;
mod keys;
mod publish;
mod round;
mod sqlite;
mod tokens;
mod turn;
mod verify;

pub use home::Home;
pub use sqlite::{Access, connect};

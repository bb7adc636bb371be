//! Approved publication, against a real Gitea behind a proxy that can fail.

mod faults;
mod gitea;
mod guards;
mod operations;
mod proxy;
mod refusals;
mod secrets;
mod stage;

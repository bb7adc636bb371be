//! End-to-end tests of the built binary and extension, through real clients.
//!
//! A test that needs more than cargo and git is ignored, with the reason. `.ci/run` runs those too.

mod agent_hooks;
mod attestations;
mod bad_input;
mod browser;
mod build_products;
mod crashes;
mod drydocks;
mod http_access;
mod http_load;
mod http_runs;
mod ledger_guards;
mod ledger_upkeep;
mod main_job;
mod migration;
mod must_pass;
mod never_passes;
mod no_trace;
mod observation;
mod policies;
mod publication;
mod pushing;
mod replication;
mod restore;
mod review;
mod secrets;
mod setup;
mod sql_clients;
mod support;
mod surfaces;
mod tested_tree;
mod wording;

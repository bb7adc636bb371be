//! The surfaces of the `stillgreen` program. Each parses, calls one operation and renders.

pub mod cli;
pub mod http;

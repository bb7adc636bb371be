//! The ledger's schema, and the one catalog of the SQL functions that it calls.
//!
//! The schema is in `schema/`, as SQL. This crate uses no SQLite binding: the gateway and the
//! extension each register [`FUNCTIONS`] on their own connections.

mod facts;
mod functions;
mod json;
pub mod objects;
mod receipts;
mod schema;
mod tables;
pub mod template;
mod value;

pub use facts::{FACTS, Fact, RECEIPTS, chain};
pub use functions::{FUNCTIONS, Function};
pub use receipts::{align, parsed_receipt, receipt_column};
pub use schema::{Schema, SchemaObject};
pub use value::{Arguments, Value};

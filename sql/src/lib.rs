//! The ledger's schema, and the one catalog of the SQL functions that it calls.
//!
//! The tables are in `formats/`, and all that derives from them in `schema/`, as SQL. This crate
//! uses no SQLite binding: the gateway and the extension each register [`FUNCTIONS`] on their own
//! connections.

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
pub use receipts::{parsed_evidence, parsed_receipt, receipt_column};
pub use schema::{FIRST_INVENTORY, Format, InventoryItem, ObjectKind, Schema, SchemaObject};
pub use value::{Arguments, Value};

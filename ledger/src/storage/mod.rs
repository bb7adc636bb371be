//! The connection, and the database as a whole.

#[macro_use]
mod db;
#[macro_use]
mod queries;

mod backup;
#[cfg(feature = "home")]
mod bundled;
mod format;
mod location;
mod migration;
mod objects;
mod prune;
mod rows;

#[cfg(feature = "home")]
pub use self::bundled::Access;
#[cfg(feature = "home")]
pub(crate) use self::bundled::BundledSqlite;
pub(crate) use self::{db::Db, format::not_a_ledger, queries::named_query};
pub use self::{
    db::{Connection, EachRow, Names},
    location::require_outside,
    prune::Pruned,
};

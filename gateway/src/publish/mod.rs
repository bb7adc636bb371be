//! Work reaches a forge only as approved, only with evidence, at most once, and is called done only
//! after it has been read back.

mod branch;
mod contracts;
mod coordinator;
mod mask;
pub(crate) mod offline;
mod plan;
mod request;
mod survey;

pub(crate) use coordinator::{Coordinator, Publication};
pub(crate) use plan::plan;
pub(crate) use request::{PlanKind, PlanRequest};

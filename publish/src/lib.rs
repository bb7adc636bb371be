//! Work reaches a forge only as approved, only with evidence, at most once, and is called done only
//! after it has been read back.

mod branch;
mod contracts;
mod coordinator;
mod forge;
mod mask;
mod offline;
mod plan;
mod request;
mod snapshot;

pub use self::{
    coordinator::{Coordinator, Publication},
    offline::{CorrectionFiles, InputFile},
    plan::plan,
    request::{PlanKind, PlanRequest},
};

//! Where stillgreen meets other programs: the hooks of coding agents and of git, the first policy
//! for a project's own tools, attestations, and the JWTs that HTTP clients hold.

pub mod attest;
pub mod hooks;
pub mod init;
mod issuer;

pub use issuer::Issuer;

//! Gives the present time to changed files that a build tool would take for unchanged.

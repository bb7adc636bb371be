//! Secrets stay out of the ledger and off every surface.

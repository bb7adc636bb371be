//! No input makes the parser panic, and it accepts only what it would write itself.

#![no_main]

use stillgreen_protocol::{
    Finding, PolicyRecord, Receipt, ReceiptState, Report, Reruns, parse_json, stored_digest_matches,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(receipt) = Receipt::parse(bytes) {
        assert!(receipt.json().as_bytes() == bytes && stored_digest_matches(bytes));
    }
    // Sealing again gets past the digest, which no mutation would survive.
    if let Ok(receipt) = parse_json(bytes).and_then(Receipt::seal) {
        assert_eq!(Receipt::parse(receipt.json().as_bytes()).as_ref(), Ok(&receipt));
        let policy = PolicyRecord {
            policy: receipt.binding.capability_generation_sha256,
            last_adopted: None,
            adopted_by_main: None,
            accepted_in_place_of: Vec::new(),
            followed_branch: None,
            is_target: false,
        };
        let state = ReceiptState::new(receipt.clone(), &receipt.binding, policy, Reruns::Harmless);
        let live = state.project(&Finding::DrydockGone, receipt.created_at).json();
        assert!(!parse_json::<Report>(live.as_bytes()).unwrap().verified);
    }
});

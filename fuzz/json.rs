//! JSON never panics, and what another parser takes is never called invalid.
#![no_main]

mod reading;

use pandas_mcp_core::read::{Extent, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(source) = reading::open(bytes, "json") else { return };
    let outcome = reading::read(&source, &Options::default(), Extent::default());
    if outcome.starts_with("input: ") && serde_json::from_slice::<serde_json::Value>(bytes).is_ok() {
        assert!(outcome.contains("limit"), "{outcome}");
    }
});

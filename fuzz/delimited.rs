//! Delimited text never panics, and gives the same table wherever its chunks end.
#![no_main]

mod reading;

use pandas_mcp_core::read::{Extent, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(source) = reading::open(bytes, "csv") else { return };
    // The length picks the options, so that every input is a plain file.
    let header_row = [Some(0), Some(2)].get(bytes.len() % 11).copied().flatten();
    let options = Options { keep_text: bytes.len().is_multiple_of(7), header_row, ..Options::default() };
    let tiny = Extent { chunk_bytes: Some(1 + bytes.len() % 40), ..Extent::default() };
    assert_eq!(reading::read(&source, &options, Extent::default()), reading::read(&source, &options, tiny));
});

//! What the targets share: reading bytes as a file, and everything that a user could see of the outcome.

use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Once;

use pandas_mcp_core::limits::DEFAULT_FILE_SIZE;
use pandas_mcp_core::profile::{counts, describe};
use pandas_mcp_core::progress::Progress;
use pandas_mcp_core::read::{Extent, Options, Source};
use pandas_mcp_core::table::{Table, json};

/// The bytes as an open file, if they have this format.
pub fn open(bytes: &[u8], format: &str) -> Option<Source> {
    // On one thread, an input takes the same path every time.
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
    let file = tempfile::tempfile().unwrap();
    file.write_all_at(bytes, 0).unwrap();
    Source::open(Path::new("input"), Some(file), DEFAULT_FILE_SIZE).ok().filter(|source| source.format() == format)
}

/// The table with its figures and its report, or the error.
pub fn read(source: &Source, options: &Options, extent: Extent) -> String {
    source
        .read(&[None], options, extent, &Progress::default())
        .map_or_else(|error| error.message, |read| shown(&read[0]))
}

fn shown(table: &Table) -> String {
    table.to_batch(false).expect("columns of one length");
    let figures = (json::rows(table, 0, usize::MAX), describe::table(table), counts::table(table, 0, 3));
    format!("{}\n{:?}", serde_json::to_string(&figures).unwrap(), table.report)
}

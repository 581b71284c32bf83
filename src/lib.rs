//! The work behind pandas-mcp-server: reading files into typed columns, counting them, and confining workers.
//!
//! Only `python` knows the interpreter, so everything else builds and tests without one.

pub mod confine;
pub mod error;
pub mod infer;
pub mod limits;
mod names;
pub mod profile;
pub mod progress;
// Tests keep the feature, so as to share every dependency's build with the extension, but link no interpreter.
#[cfg(all(feature = "python", not(test)))]
mod python;
pub mod read;
pub mod table;
mod wording;
pub mod write;

//! The work behind pandas-mcp-server: reading files into typed columns, counting them, and confining workers.
//!
//! Only `python` knows the interpreter, so everything else builds and tests without one.

pub mod confine;
#[cfg(feature = "python")]
mod python;

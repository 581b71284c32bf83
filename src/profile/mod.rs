//! Exact figures about columns, over every row.

mod correlation;
pub mod counts;
pub mod describe;
mod distinct;
mod extremes;
mod issues;
pub mod joins;
mod key_names;
mod ordered;
mod patterns;
pub mod shrink;
pub mod summary;

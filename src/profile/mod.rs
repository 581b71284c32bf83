//! Exact figures about columns, over every row.

pub mod counts;
pub mod describe;
mod distinct;
mod extremes;
mod patterns;
pub mod shrink;

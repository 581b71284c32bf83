//! The limits on input, all set above what people bring. `docs/reading.md` states them for users.

use crate::error::{ErrorKind, Result};
use crate::wording::{bytes, number};

/// The default limit on a file, and on what a compressed file unpacks to.
pub const DEFAULT_FILE_SIZE: u64 = 4 << 30;
/// Well past Excel's 16,384.
pub const COLUMNS: usize = 100_000;
/// Excel's own cells hold 32,767 characters.
pub const CELL_BYTES: usize = 16 << 20;
/// A row of a text file has to fit in the read buffer.
pub const ROW_BYTES: usize = 64 << 20;
/// Levels of lists and records inside one cell.
pub const NESTING: usize = 32;
/// Empty cells that a table may have however little its file holds.
const FREE_CELLS: usize = 20_000_000;
/// Beyond those, how many cells a table may have for each one that its file holds.
const CELLS_PER_STORED_CELL: usize = 100;
/// A workbook or archive may unpack to this much however small it is.
const FREE_UNPACKED_BYTES: u64 = 256 << 20;
/// Real tables pack by 5 to 50 times; files made to exhaust memory pack by 1,000.
const UNPACK_RATIO: u64 = 200;

/// A large Parquet or Arrow file may unpack to this many times its size.
const COLUMNAR_RATIO: u64 = 20;
/// What a cell of a sheet or an SQLite view takes while it is read, beside its text.
pub const LOOSE_CELL_BYTES: u64 = 16;
/// The steps that SQLite may take for one view however small the database is: a few seconds' work.
const FREE_QUERY_STEPS: u64 = 200_000_000;
/// A plain scan takes about one step for each byte, and joins and sorting take tens.
const QUERY_STEPS_PER_BYTE: u64 = 200;

/// How many steps SQLite may take for one table or view of a database of `size` bytes.
pub fn query_steps(size: u64) -> u64 {
    size.saturating_mul(QUERY_STEPS_PER_BYTE).saturating_add(FREE_QUERY_STEPS)
}

/// How much memory the table of a file of `size` bytes may take. In Parquet and Arrow, repeats pack to nothing.
pub fn table_size(size: u64, max_file_size: u64) -> u64 {
    size.saturating_mul(COLUMNAR_RATIO).max(max_file_size).max(DEFAULT_FILE_SIZE)
}

/// Refuses a table that would take more memory than `limit`.
pub fn check_table_size(size: u64, limit: u64) -> Result<()> {
    refuse_if(size > limit, || {
        let (size, limit) = (bytes(size), bytes(limit));
        format!("it unpacks to {size}, over the limit of {limit}; split it, or raise --max-file-size to that much")
    })
}

/// How much a compressed file of `packed` bytes may unpack to.
pub fn unpacked_size(packed: u64, max_file_size: u64) -> u64 {
    packed.saturating_mul(UNPACK_RATIO).max(FREE_UNPACKED_BYTES).min(max_file_size.max(DEFAULT_FILE_SIZE))
}

/// Refuses content that unpacks to more than `limit`.
pub fn check_unpacked(size: u64, limit: u64) -> Result<()> {
    refuse_if(size > limit, || {
        format!("it unpacks to more than {}, the limit for a file of its size; unpack or split it", bytes(limit))
    })
}

/// Refuses a table that is too wide.
pub fn check_columns(columns: usize) -> Result<()> {
    refuse_if(columns > COLUMNS, || format!("it has more than {} columns, which is the limit", number(COLUMNS)))
}

/// Refuses a cell that is too long.
pub fn check_cell(length: usize) -> Result<()> {
    refuse_if(length > CELL_BYTES, || format!("a cell is longer than {}, which is the limit", bytes(CELL_BYTES as u64)))
}

/// Refuses values that are nested too deeply.
pub fn check_nesting(depth: usize) -> Result<()> {
    refuse_if(depth > NESTING, || format!("its values are nested more than {NESTING} deep, which is the limit"))
}

/// Refuses a table that would be nearly all padding, since a small file could otherwise fill memory.
pub fn check_shape(rows: usize, columns: usize, stored_cells: usize) -> Result<()> {
    check_columns(columns)?;
    check_padding(rows.saturating_mul(columns), stored_cells)
}

/// How many cells, empty ones included, may come of `stored_cells`.
pub fn padded_cells(stored_cells: usize) -> usize {
    stored_cells.saturating_mul(CELLS_PER_STORED_CELL).max(FREE_CELLS)
}

/// Refuses more cells than `padded_cells` allows.
pub fn check_padding(cells: usize, stored_cells: usize) -> Result<()> {
    refuse_if(cells > padded_cells(stored_cells), || {
        let (stored, cells, limit) = (number(stored_cells), number(cells), number(FREE_CELLS));
        format!(
            "its {stored} values are scattered over {cells} cells; the limit for a table that is over 99% empty is {limit}"
        )
    })
}

fn refuse_if(past: bool, message: impl FnOnce() -> String) -> Result<()> {
    if past { Err(ErrorKind::TooLarge.because(message())) } else { Ok(()) }
}

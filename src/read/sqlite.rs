//! SQLite databases, read-only. Any cell may have any type there, so values decide a column's type.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::cells::{self, Cells};
use super::draft::{Draft, DraftColumn, Source};
use super::input::{Input, head};
use super::options::Options;
use super::{Sheet, SheetKind};
use crate::error::{Error, ErrorKind, Result};
use crate::infer::parsed::ValueType;
use crate::limits;
use crate::progress::Progress;
use crate::table::Table;
use crate::table::report::Report;

/// How many of SQLite's own steps pass between looks at whether the read was cancelled.
const STEPS_PER_CHECK: i32 = 100_000;
/// What a cell costs in memory, beside its text.
const CELL_OVERHEAD: u64 = 4;

/// The file beside a database that holds its newest changes.
pub fn write_ahead_log(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

fn failure(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => ErrorKind::Cancelled.because("the read was cancelled"),
        Some(ErrorCode::TooBig) => limits::check_cell(usize::MAX).expect_err("no cell may be that long"),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            ErrorKind::Unreadable.because("another program has locked the database; try again when it is done")
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Error::damaged("database", error),
        _ => ErrorKind::Unreadable.because(format!("SQLite cannot read it ({error})")),
    }
}

/// SQLite opens files by name alone, so the name is checked to still mean the file that is open.
fn connect(path: &Path, input: &Input) -> Result<Connection> {
    let path = fs::canonicalize(path)?;
    // With no log beside it the file is whole, and saying so keeps SQLite from creating files there.
    let is_whole = head(input.at(18), 1)? == [2] && !write_ahead_log(&path).exists();
    let escaped =
        percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), percent_encoding::NON_ALPHANUMERIC);
    let uri = format!("file:{escaped}?{}", if is_whole { "immutable=1" } else { "mode=ro" });
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let connection = Connection::open_with_flags(uri, flags).map_err(failure)?;
    if !input.is_same_file(&fs::symlink_metadata(&path)?)? {
        return Err(ErrorKind::Unreadable.because("the file was replaced while it was being read"));
    }
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false).map_err(failure)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, limits::ROW_BYTES as i32).map_err(failure)?;
    Ok(connection)
}

/// The tables, then the views.
pub fn list(path: &Path, input: &Input) -> Result<Vec<Sheet>> {
    let connection = connect(path, input)?;
    let sql = "SELECT name, type = 'view' FROM sqlite_schema \
               WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY 2, rowid";
    let sheet = |row: &rusqlite::Row<'_>| {
        Ok(Sheet {
            name: row.get(0)?,
            kind: if row.get(1)? { SheetKind::View } else { SheetKind::Table },
            hidden: false,
        })
    };
    connection.prepare(sql).and_then(|mut statement| statement.query_map([], sheet)?.collect()).map_err(failure)
}

/// Reads a table or view. A view may be endless, so it ends at `unpacked_limit` bytes or when it is cancelled.
pub fn read(
    path: &Path,
    input: &Input,
    name: &str,
    unpacked_limit: u64,
    options: &Options,
    progress: &Progress,
) -> Result<Table> {
    let connection = connect(path, input)?;
    let watcher = progress.clone();
    connection.progress_handler(STEPS_PER_CHECK, Some(move || watcher.check().is_err())).map_err(failure)?;
    let mut statement =
        connection.prepare(&format!("SELECT * FROM \"{}\"", name.replace('"', "\"\""))).map_err(failure)?;
    let mut columns: Vec<SqlColumn> = statement.columns().iter().map(SqlColumn::new).collect();
    let (mut found, mut rows, mut size) = (statement.raw_query(), 0, 0);
    while let Some(row) = found.next().map_err(failure)? {
        for (at, column) in columns.iter_mut().enumerate() {
            size += CELL_OVERHEAD + column.push(rows, row.get_ref(at).map_err(failure)?)? as u64;
        }
        limits::check_unpacked(size, unpacked_limit)?;
        rows += 1;
    }
    let columns = columns.into_iter().map(|column| column.finish(rows)).collect::<Result<_>>()?;
    Draft::new(columns, rows, Source::Records, Report::default()).finish(options)
}

struct SqlColumn {
    name: String,
    /// SQLite stores booleans as 0 and 1, and only the declared type tells.
    is_boolean: bool,
    cells: Cells,
    blobs: Vec<(usize, Vec<u8>)>,
}

impl SqlColumn {
    fn new(column: &rusqlite::Column<'_>) -> Self {
        let is_boolean = column.decl_type().is_some_and(|declared| declared.to_lowercase().starts_with("bool"));
        Self { name: column.name().into(), is_boolean, cells: Cells::default(), blobs: Vec::new() }
    }

    /// Adds a cell, and gives the length of its text or bytes.
    fn push(&mut self, row: usize, value: ValueRef<'_>) -> Result<usize> {
        match value {
            ValueRef::Null => {}
            ValueRef::Integer(flag @ (0 | 1)) if self.is_boolean => self.cells.push(row, (ValueType::Boolean, flag)),
            ValueRef::Integer(value) => self.cells.push(row, (ValueType::Int, value)),
            ValueRef::Real(value) => self.cells.push(row, cells::float(value)),
            ValueRef::Text(text) => self.cells.push_text(row, &String::from_utf8_lossy(text))?,
            ValueRef::Blob(bytes) => {
                limits::check_cell(bytes.len())?;
                self.blobs.push((row, bytes.to_vec()));
            }
        }
        Ok(value.as_bytes().map_or(0, <[u8]>::len))
    }

    fn finish(mut self, rows: usize) -> Result<DraftColumn> {
        if self.cells.count() == 0 && !self.blobs.is_empty() {
            return Ok(DraftColumn {
                name: self.name,
                ready: Some(cells::binary(rows, self.blobs)),
                ..DraftColumn::default()
            });
        }
        for (row, bytes) in &self.blobs {
            self.cells.push_text(*row, &bytes.escape_ascii().to_string())?;
        }
        Ok(DraftColumn { name: self.name, ..self.cells.finish(rows, Some) })
    }
}

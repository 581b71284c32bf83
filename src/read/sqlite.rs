//! SQLite databases, read-only. Any cell may have any type there, so values decide a column's type.

use std::borrow::Cow;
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
use crate::wording::{bytes, count};

/// How many of SQLite's own steps pass between looks at whether the read was cancelled.
const STEPS_PER_CHECK: i32 = 100_000;
const UNLOCKED: &str = if cfg!(windows) { "mode=ro&vfs=win32-none" } else { "mode=ro&vfs=unix-none" };

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()).into_os_string();
    name.push(ending);
    name.into()
}

/// The size of the file beside a database that holds its newest changes, if there is one.
pub fn log_size(path: &Path) -> Option<u64> {
    fs::metadata(beside(path, "-wal")).ok().map(|log| log.len())
}

fn failure(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => ErrorKind::TooLarge
            .because("its query takes more steps than the limit for a database of this size, and may never end"),
        Some(ErrorCode::ReadOnly) => ErrorKind::Unreadable
            .because("a write to the database was cut off; open it once in an SQLite program, which repairs that"),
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
    let truncated = || Error::damaged("database", "it ends inside a page");
    // Left to itself, SQLite would create a log and its index beside the file, and write to the index.
    let (has_log, has_index) = (log_size(&path).is_some_and(|size| size > 0), beside(&path, "-shm").exists());
    let is_shared = has_index && log_size(&path).is_some();
    let [high, low, version] = head(input.at(16), 3)?[..] else { return Err(truncated()) };
    // SQLite would fill the rest of a last page with zeros, and read them as missing values. 1 stands for 65,536.
    let page_size = (u64::from(high) << 8) | (u64::from(low) << 16);
    if !input.size().is_multiple_of(page_size) {
        return Err(truncated());
    }
    let mode = match version {
        _ if is_shared => "mode=ro&readonly_shm=1",
        // No program has a log open without an index, so the index can be built in memory, with no locks.
        _ if has_log => UNLOCKED,
        2 => "immutable=1",
        _ => "mode=ro",
    };
    let escaped =
        percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), percent_encoding::NON_ALPHANUMERIC);
    let uri = format!("file:{escaped}?{mode}");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let connection = Connection::open_with_flags(uri, flags).map_err(failure)?;
    if !input.is_same_file(&fs::symlink_metadata(&path)?)? {
        return Err(ErrorKind::Unreadable.because("the file was replaced while it was being read"));
    }
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false).map_err(failure)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(failure)?;
    if mode == UNLOCKED {
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").map_err(failure)?;
    }
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, limits::ROW_BYTES as i32).map_err(failure)?;
    Ok(connection)
}

/// The tables, then the views. The tables in which a search index keeps its own data count as hidden.
pub fn list(path: &Path, input: &Input) -> Result<Vec<Sheet>> {
    let connection = connect(path, input)?;
    let sql = "SELECT name, type = 'view', name IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') \
               FROM sqlite_schema \
               WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY 2, rowid";
    let sheet = |row: &rusqlite::Row<'_>| {
        Ok(Sheet {
            name: row.get(0)?,
            kind: if row.get(1)? { SheetKind::View } else { SheetKind::Table },
            hidden: row.get(2)?,
        })
    };
    connection.prepare(sql).and_then(|mut statement| statement.query_map([], sheet)?.collect()).map_err(failure)
}

/// Reads a table or view. A view may be endless, so both its rows and its work are limited.
pub fn read(
    path: &Path,
    input: &Input,
    sheet: &Sheet,
    max_file_size: u64,
    options: &Options,
    progress: &Progress,
) -> Result<Table> {
    let connection = connect(path, input)?;
    let file_size = input.size() + log_size(path).unwrap_or(0);
    let (watcher, mut checks_left) = (progress.clone(), limits::query_steps(file_size) / STEPS_PER_CHECK as u64);
    let must_stop = move || {
        checks_left = checks_left.saturating_sub(1);
        checks_left == 0 || watcher.check().is_err()
    };
    connection.progress_handler(STEPS_PER_CHECK, Some(must_stop)).map_err(failure)?;
    let mut statement =
        connection.prepare(&format!("SELECT * FROM \"{}\"", sheet.name.replace('"', "\"\""))).map_err(failure)?;
    let mut columns: Vec<SqlColumn> = statement.columns().iter().map(SqlColumn::new).collect();
    let (mut found, mut rows, mut size) = (statement.raw_query(), 0, 0);
    let limit = match sheet.kind {
        SheetKind::View => limits::unpacked_size(file_size, max_file_size),
        _ => limits::table_size(file_size, max_file_size),
    };
    while let Some(row) = found.next().map_err(|error| progress.check().err().unwrap_or_else(|| failure(error)))? {
        for (at, column) in columns.iter_mut().enumerate() {
            size += limits::LOOSE_CELL_BYTES + column.push(rows, row.get_ref(at).map_err(failure)?)? as u64;
        }
        if size > limit {
            let limit = bytes(limit);
            return Err(ErrorKind::TooLarge
                .because(format!("its rows take more than {limit}, the limit for a database of this size")));
        }
        rows += 1;
    }
    let warnings: Vec<_> = columns.iter().map(SqlColumn::warning).collect();
    let columns = columns.into_iter().map(|column| column.finish(rows)).collect::<Result<_>>()?;
    let mut table = Draft::new(columns, rows, Source::Records, Report::default()).finish(options)?;
    table.columns.iter_mut().zip(warnings).for_each(|(column, warnings)| column.warnings.extend(warnings));
    Ok(table)
}

struct SqlColumn {
    name: String,
    /// SQLite stores booleans as 0 and 1, and only the declared type tells.
    is_boolean: bool,
    cells: Cells,
    blobs: Vec<(usize, Vec<u8>)>,
    /// How many texts are not UTF-8.
    garbled: usize,
}

impl SqlColumn {
    fn new(column: &rusqlite::Column<'_>) -> Self {
        let is_boolean = column.decl_type().is_some_and(|declared| declared.to_lowercase().starts_with("bool"));
        Self { name: column.name().into(), is_boolean, cells: Cells::default(), blobs: Vec::new(), garbled: 0 }
    }

    /// Adds a cell, and gives the length of its text or bytes.
    fn push(&mut self, row: usize, value: ValueRef<'_>) -> Result<usize> {
        match value {
            ValueRef::Null => {}
            ValueRef::Integer(flag @ (0 | 1)) if self.is_boolean => self.cells.push(row, (ValueType::Boolean, flag)),
            ValueRef::Integer(value) => self.cells.push(row, (ValueType::Int, value)),
            ValueRef::Real(value) => self.cells.push(row, cells::float(value)),
            ValueRef::Text(bytes) => {
                let text = str::from_utf8(bytes).map_or_else(|_| Cow::Owned(escaped(bytes)), Cow::Borrowed);
                self.garbled += usize::from(matches!(text, Cow::Owned(_)));
                self.cells.push_text(row, &text)?;
            }
            ValueRef::Blob(bytes) => {
                limits::check_cell(bytes.len())?;
                self.blobs.push((row, bytes.to_vec()));
            }
        }
        Ok(value.as_bytes().map_or(0, <[u8]>::len))
    }

    fn warning(&self) -> Option<String> {
        let raw = self.garbled + if self.cells.count() > 0 { self.blobs.len() } else { 0 };
        (raw > 0).then(|| {
            format!(
                "Read as text: {} of raw bytes, in which those that are not UTF-8 show as \\xe9.",
                count(raw, "value")
            )
        })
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
            self.cells.push_text(*row, &escaped(bytes))?;
        }
        Ok(DraftColumn { name: self.name, ..self.cells.finish(rows, Some) })
    }
}

/// Bytes as text, with an escape for each that is not UTF-8.
fn escaped(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| [chunk.valid().to_owned(), chunk.invalid().escape_ascii().to_string()])
        .collect()
}

//! From files to tables. `Source` opens a file of any format and reads its tables on request.

mod arrow;
mod cells;
mod draft;
mod format;
mod grid;
mod input;
mod json;
mod layout;
mod options;
mod parquet;
mod sqlite;
mod stream;
mod text;
mod typing;
mod workbook;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::table::Table;
use crate::table::text::Texts;
use crate::wording::{bytes, quoted};
use crate::{limits, names};
pub use format::DATA_EXTENSIONS;
use format::Format;
use input::Input;
pub use options::Options;
pub use parquet::folder_files;
use stream::Stream;
pub use text::Extent;
use workbook::Workbook;

/// What a named part of a workbook or database is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SheetKind {
    /// A worksheet.
    Sheet,
    /// A sheet that is only a chart.
    Chart,
    /// A database table.
    Table,
    /// A database view.
    View,
}

/// A named part of a workbook or database.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// Its name.
    pub name: String,
    /// What it is.
    pub kind: SheetKind,
    /// Whether the workbook hides it.
    pub hidden: bool,
}

enum Content {
    Delimited(Stream),
    Json(Stream),
    Workbook(Input, Workbook),
    Parquet(Input),
    ParquetFolder(Vec<PathBuf>),
    Arrow(Input),
    Sqlite(Input),
}

/// An open file whose format is known and whose rows are still unread.
pub struct Source {
    path: PathBuf,
    content: Content,
    max_file_size: u64,
    /// The size in bytes.
    pub size: u64,
    /// Empty for a format that holds one table.
    pub sheets: Vec<Sheet>,
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl Source {
    /// Opens `path`, or takes `file` as what `path` means.
    pub fn open(path: &Path, file: Option<File>, max_file_size: u64) -> Result<Self> {
        Self::open_unnamed(path, file, max_file_size).map_err(|error| match error.kind {
            ErrorKind::NotFound | ErrorKind::Forbidden => error.of(&path.to_string_lossy()),
            _ => error.of(&file_name(path)),
        })
    }

    fn open_unnamed(path: &Path, file: Option<File>, max_file_size: u64) -> Result<Self> {
        let metadata = file.as_ref().map_or_else(|| fs::metadata(path), File::metadata)?;
        let parts = metadata.is_dir().then(|| parquet::folder_files(path)).transpose()?;
        let sizes = parts.iter().flatten().map(|part| Ok(fs::metadata(part)?.len()));
        let size = if parts.is_some() { sizes.sum::<Result<u64>>()? } else { metadata.len() };
        if size > max_file_size {
            let (size, limit) = (bytes(size), bytes(max_file_size));
            return Err(ErrorKind::TooLarge
                .because(format!("it is {size}, over the limit of {limit}; --max-file-size raises it")));
        }
        let mut sheets = Vec::new();
        let content = match parts {
            Some(parts) if parts.is_empty() => {
                return Err(ErrorKind::Unreadable.because("it is a folder with no Parquet files; name a file"));
            }
            Some(parts) => Content::ParquetFolder(parts),
            None if !metadata.is_file() => return Err(ErrorKind::Unreadable.because("it is not a regular file")),
            None => {
                let input = Input::new(file.map_or_else(|| File::open(path), Ok)?)?;
                match format::detect(&input, max_file_size)? {
                    Format::Delimited(stream) => Content::Delimited(stream),
                    Format::Json(stream) => Content::Json(stream),
                    Format::Parquet => Content::Parquet(input),
                    Format::Arrow => Content::Arrow(input),
                    Format::Workbook(flavour) => {
                        let workbook;
                        (workbook, sheets) =
                            Workbook::open(&input, flavour, limits::unpacked_size(size, max_file_size))?;
                        Content::Workbook(input, workbook)
                    }
                    Format::Sqlite => {
                        sheets = sqlite::list(path, &input)?;
                        Content::Sqlite(input)
                    }
                }
            }
        };
        if sheets.is_empty() && matches!(content, Content::Workbook(..) | Content::Sqlite(_)) {
            return Err(ErrorKind::Unreadable.because("it has no sheets or tables"));
        }
        Ok(Self { path: path.to_owned(), content, max_file_size, size, sheets })
    }

    /// The format's name in replies.
    pub fn format(&self) -> &'static str {
        match self.content {
            Content::Delimited(_) => "csv",
            Content::Json(_) => "json",
            Content::Workbook(..) => "excel",
            Content::Parquet(_) | Content::ParquetFolder(_) => "parquet",
            Content::Arrow(_) => "arrow",
            Content::Sqlite(_) => "sqlite",
        }
    }

    /// The sheet that a name or an index from 0 means; with neither, the first that is visible and no chart.
    /// A format with one table has no sheet, and takes index 0 to mean that table.
    pub fn find_sheet(&self, name: Option<&str>, index: Option<i64>) -> Result<Option<&Sheet>> {
        let index = index.or_else(|| name?.trim().parse().ok());
        let at_index = index.and_then(|index| self.sheets.get(usize::try_from(index).ok()?));
        let asked = name.map(String::from).or(index.map(|index| index.to_string()));
        let Some(asked) = asked else {
            return Ok(self
                .sheets
                .iter()
                .find(|sheet| !sheet.hidden && sheet.kind != SheetKind::Chart)
                .or(self.sheets.first()));
        };
        let all: Vec<&str> = self.sheets.iter().map(|sheet| sheet.name.as_str()).collect();
        let noun = if matches!(self.content, Content::Sqlite(_)) { "table" } else { "sheet" };
        match (names::find(&asked, &all, noun, ErrorKind::UnknownSheet), at_index) {
            _ if all.is_empty() && index == Some(0) => Ok(None),
            (Ok(at), _) if name.is_some() || at_index.is_none() => Ok(Some(&self.sheets[at])),
            (Err(error), None) => Err(error.of(&file_name(&self.path))),
            _ => Ok(at_index),
        }
    }

    /// Reads sheets side by side. `None` is the default sheet, or the only table.
    pub fn read(
        &self,
        sheets: &[Option<String>],
        options: &Options,
        extent: Extent,
        progress: &Progress,
    ) -> Result<Vec<Table>> {
        progress.begin(self.size);
        let read = |name: &Option<String>| {
            let sheet = self.find_sheet(name.as_deref(), None)?;
            let subject =
                file_name(&self.path) + &sheet.map_or(String::new(), |sheet| format!(", {}", quoted(&sheet.name)));
            // A file that changes can fail in any way, so that is the cause to name.
            let table = self.read_one(sheet, options, extent, progress);
            let mut table = self
                .check_unchanged()
                .and(table)
                .or_else(|error| self.excuse(sheets.len(), error))
                .map_err(|error| error.of(&subject))?;
            table.report.subject = Some(subject);
            table.report.info.format = Some(self.format());
            table.report.info.sheet = sheet.map(|sheet| sheet.name.clone());
            progress.reach(progress.done() + self.size / sheets.len() as u64);
            Ok(table)
        };
        sheets.par_iter().with_max_len(1).map(read).collect()
    }

    /// A broken view, or a table that needs an SQLite extension, does not keep the rest from being described.
    fn excuse(&self, sheets_read: usize, error: Error) -> Result<Table> {
        let is_database = matches!(self.content, Content::Sqlite(_));
        if !is_database || sheets_read == 1 || error.kind == ErrorKind::Cancelled || self.check_unchanged().is_err() {
            return Err(error);
        }
        let mut table = Table::default();
        table.report.warnings.push(format!("Its rows cannot be read: {error}."));
        Ok(table)
    }

    fn read_one(&self, sheet: Option<&Sheet>, options: &Options, extent: Extent, progress: &Progress) -> Result<Table> {
        let sheet = || sheet.expect("a format with sheets has a default one");
        let limit = limits::table_size(self.size, self.max_file_size);
        let table = match &self.content {
            Content::Delimited(stream) => return text::read(stream, options, extent, progress),
            Content::Json(stream) => return json::read(stream, options, progress),
            Content::Sqlite(input) => {
                return sqlite::read(&self.path, input, sheet(), self.max_file_size, options, progress);
            }
            Content::Workbook(_, workbook) => workbook.read(sheet(), options, progress),
            Content::Parquet(input) => parquet::read(input, limit, progress),
            Content::ParquetFolder(parts) => parquet::read_folder(&self.path, parts, limit, progress),
            Content::Arrow(input) => arrow::read(input, limit, progress),
        }?;
        // These formats store repeated text once, but pandas gets every copy.
        check_spelled_size(&table, limit)?;
        Ok(table)
    }

    fn check_unchanged(&self) -> Result<()> {
        match &self.content {
            Content::Delimited(stream) | Content::Json(stream) => stream.input.check_unchanged(),
            Content::Workbook(input, _) | Content::Parquet(input) | Content::Arrow(input) => input.check_unchanged(),
            // SQLite's own locks keep a read whole while a log or journal is in use.
            Content::Sqlite(input) if sqlite::log_size(&self.path).is_none() => input.check_unchanged(),
            Content::Sqlite(_) | Content::ParquetFolder(_) => Ok(()),
        }
    }

    /// The ways in which `pd.read_csv(path)` would misread the file, as far as its start shows.
    pub fn plain_read_differs(&self) -> Vec<String> {
        let Content::Delimited(stream) = &self.content else { return Vec::new() };
        let start = text::read(
            stream,
            &Options::default(),
            Extent { start_only: true, ..Extent::default() },
            &Progress::default(),
        );
        start.map(|table| table.report.plain_read_differs).unwrap_or_default()
    }

    /// The Python codec name of a text file, judged on all of it.
    pub fn encoding(&self, progress: &Progress) -> Result<Option<String>> {
        let (Content::Delimited(stream) | Content::Json(stream)) = &self.content else { return Ok(None) };
        Ok(Some(stream.decoding(progress)?.python_name()))
    }
}

/// Refuses a table whose coded text would take more than `limit` bytes once it is spelled out.
fn check_spelled_size(table: &Table, limit: u64) -> Result<()> {
    let coded =
        table.columns.iter().filter_map(|column| Texts::of(&column.array)).filter(|texts| texts.codes.is_some());
    let length = |text: &str| text.len() as u64;
    let longest: u64 = coded.clone().map(|texts| texts.values.iter().flatten().map(length).max().unwrap_or(0)).sum();
    if longest.saturating_mul(table.rows as u64) <= limit {
        return Ok(());
    }
    limits::check_table_size(coded.flat_map(Texts::iter).flatten().map(length).sum(), limit)
}

//! Parquet files, and folders of them partitioned as `year=2024/part-0.parquet`. Columns are read side by side.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, new_null_array};
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::input::Input;
use crate::error::{Error, ErrorKind, Result};
use crate::infer::{self, Hints};
use crate::limits;
use crate::progress::Progress;
use crate::table::text::{TextBuilder, Texts};
use crate::table::{Column, Table, types};
use crate::wording::quoted;

/// Rows are decoded this many at a time, so that a false row count cannot reserve memory.
const BATCH_ROWS: usize = 1 << 20;
/// What Hive and Spark call a partition whose key is missing.
const MISSING_KEY: &str = "__HIVE_DEFAULT_PARTITION__";
/// How deep partition folders go.
const FOLDER_DEPTH: usize = 8;

impl Length for Input {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Input {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(512, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if start.saturating_add(length as u64) > self.size() {
            return Err(ParquetError::EOF("a page lies past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::damaged("Parquet file", error)
}

/// Reads one file.
pub fn read(input: &Input, max_file_size: u64, progress: &Progress) -> Result<Table> {
    let metadata = ArrowReaderMetadata::load(input, ArrowReaderOptions::new()).map_err(damaged)?;
    let groups = metadata.metadata().row_groups();
    let rows = groups.iter().fold(0usize, |rows, group| rows.saturating_add(group.num_rows() as usize));
    let fields = metadata.schema().fields().clone();
    limits::check_columns(fields.len())?;
    // Runs of one value pack to nothing, so the cells are counted too, at the 8 bytes that most take.
    let limit = max_file_size.max(limits::DEFAULT_FILE_SIZE);
    let unpacked = groups.iter().fold(0u64, |size, group| size.saturating_add(group.total_byte_size() as u64));
    limits::check_unpacked(unpacked.max((rows as u64).saturating_mul(fields.len() as u64 * 8) / 2), limit)?;
    let metadata = keep_dictionaries(metadata);
    let read_column = |(at, field): (usize, &Arc<Field>)| {
        let mask = ProjectionMask::roots(metadata.parquet_schema(), [at]);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(input.clone(), metadata.clone());
        let mut parts = Vec::new();
        for batch in builder.with_projection(mask).with_batch_size(BATCH_ROWS).build().map_err(damaged)? {
            progress.check()?;
            parts.push(batch.map_err(damaged)?.column(0).clone());
        }
        let array = types::gather(field.data_type(), &parts)?;
        progress.reach(progress.done() + input.size() / fields.len() as u64);
        if array.len() == rows {
            Ok(Column::new(field.name().clone(), array))
        } else {
            Err(damaged("its columns differ in length"))
        }
    };
    let columns =
        metadata.schema().fields().par_iter().with_max_len(1).enumerate().map(read_column).collect::<Result<_>>()?;
    let mut table = Table { columns, rows, ..Table::default() };
    table.name_columns();
    Ok(table)
}

/// Asks for text that the file stores with a dictionary to stay coded.
fn keep_dictionaries(metadata: ArrowReaderMetadata) -> ArrowReaderMetadata {
    let (schema, file) = (metadata.parquet_schema(), metadata.metadata());
    let mut coded = vec![false; metadata.schema().fields().len()];
    for leaf in 0..schema.num_columns() {
        // Codes take a few bytes a row, so a larger column has fallen back on plain values.
        let is_coded = |group: &parquet::file::metadata::RowGroupMetaData| {
            let chunk = group.column(leaf);
            chunk.dictionary_page_offset().is_some()
                && chunk.uncompressed_size() <= chunk.num_values().saturating_mul(4)
        };
        if let Some(flag) = coded.get_mut(schema.get_column_root_idx(leaf)) {
            *flag = file.row_groups().iter().all(is_coded);
        }
    }
    let retype = |(field, coded): (&Arc<Field>, bool)| match field.data_type() {
        text if text.is_string() => {
            field.as_ref().clone().with_data_type(if coded { types::coded_text() } else { DataType::LargeUtf8 })
        }
        _ => field.as_ref().clone(),
    };
    let wanted = Schema::new(metadata.schema().fields().iter().zip(coded).map(retype).collect::<Vec<_>>());
    ArrowReaderMetadata::try_new(file.clone(), ArrowReaderOptions::new().with_schema(Arc::new(wanted)))
        .unwrap_or(metadata)
}

/// The Parquet files of a folder, in order. Links and hidden or bookkeeping files are passed over.
pub fn folder_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name().to_string_lossy().to_lowercase(), entry.file_type()?);
            if name.starts_with(['.', '_']) && !name.contains('=') || name.starts_with('.') {
                continue;
            }
            if kind.is_dir() && name.contains('=') && depth < FOLDER_DEPTH {
                folders.push((entry.path(), depth + 1));
            } else if kind.is_file() && matches!(name.rsplit_once('.'), Some((_, "parquet" | "pq"))) {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Reads the files of a folder as one table, with a column for each key in their paths.
pub fn read_folder(folder: &Path, files: &[PathBuf], max_file_size: u64, progress: &Progress) -> Result<Table> {
    let read_part = |path: &PathBuf| {
        let inner = path.strip_prefix(folder).unwrap_or(path);
        let read_file = || {
            let input = Input::new(File::open(path)?)?;
            if !input.is_same_file(&fs::symlink_metadata(path)?)? {
                return Err(ErrorKind::Unreadable.because("it was replaced while it was being read"));
            }
            let table = read(&input, max_file_size, progress);
            input.check_unchanged().and(table)
        };
        let mut table = read_file().map_err(|error| error.of(&inner.to_string_lossy()))?;
        let stored = table.columns.len();
        add_keys(&mut table, inner);
        Ok((table, stored))
    };
    let parts = files.par_iter().map(read_part).collect::<Result<Vec<_>>>()?;
    let mut names: Vec<(&str, bool)> = Vec::new();
    for (table, stored) in &parts {
        for (at, column) in table.columns.iter().enumerate() {
            if !names.iter().any(|(name, _)| *name == column.name) {
                names.push((&column.name, at >= *stored));
            }
        }
    }
    names.sort_by_key(|(_, is_key)| *is_key);
    let tables: Vec<&Table> = parts.iter().map(|(table, _)| table).collect();
    let columns = names.par_iter().map(|&(name, is_key)| stack(&tables, name, is_key)).collect::<Result<_>>()?;
    Ok(Table { columns, rows: tables.iter().map(|table| table.rows).sum(), ..Table::default() })
}

fn add_keys(table: &mut Table, path: &Path) {
    for part in path.parent().into_iter().flat_map(Path::iter) {
        let part = part.to_string_lossy();
        let Some((key, value)) =
            part.split_once('=').filter(|(key, _)| table.columns.iter().all(|column| column.name != *key))
        else {
            continue;
        };
        let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
        let mut text = TextBuilder::new(true);
        (0..table.rows).for_each(|_| text.push((value != MISSING_KEY).then_some(value.as_bytes())));
        table.columns.push(Column::new(key.into(), text.finish()));
    }
}

/// One column of all the parts, missing where a part lacks it.
fn stack(tables: &[&Table], name: &str, is_key: bool) -> Result<Column> {
    let found =
        |table: &Table| table.columns.iter().find(|column| column.name == name).map(|column| column.array.clone());
    let arrays: Vec<Option<ArrayRef>> =
        tables.iter().map(|table| found(table).filter(|array| array.null_count() < array.len())).collect();
    let mut data_types = arrays.iter().flatten().map(|array| array.data_type().clone());
    let first = data_types.next().unwrap_or(DataType::LargeUtf8);
    if let Some(other) =
        data_types.find(|other| *other != first && (types::name(other), types::name(&first)) != ("string", "string"))
    {
        let message =
            format!("its files disagree on column {}, which is {first} in one and {other} in another", quoted(name));
        return Err(ErrorKind::Unreadable.because(message));
    }
    let parts: Vec<_> = arrays
        .into_iter()
        .zip(tables)
        .map(|(array, table)| array.unwrap_or_else(|| new_null_array(&first, table.rows)))
        .collect();
    let array = types::gather(&first, &parts)?;
    let typed = Texts::of(&array).filter(|_| is_key).and_then(|texts| infer::parse(&texts.cells(), Hints::default()));
    let typed = typed.filter(|parsed| Hints::default().settle(&parsed.reading)).map(|parsed| parsed.finish().0);
    Ok(Column::new(name.into(), typed.unwrap_or(array)))
}

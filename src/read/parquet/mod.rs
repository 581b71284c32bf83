//! Parquet files. Columns are read side by side.

mod folder;
mod footer;

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    IntervalDayTimeType, IntervalMonthDayNanoType, IntervalYearMonthType, TimestampMicrosecondType,
};
use arrow_array::{ArrayRef, IntervalMonthDayNanoArray};
use arrow_schema::{DataType, Field, FieldRef, IntervalUnit, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::input::Input;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::progress::Progress;
use crate::table::{Column, Table, foreign, types};
use crate::wording::quoted;
pub use folder::{folder_files, read_folder};

/// Rows are decoded this many at a time, so that a false row count cannot reserve memory.
const BATCH_ROWS: usize = 1 << 20;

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

fn load(input: &Input) -> Result<ArrowReaderMetadata> {
    footer::check_depth(input)?;
    ArrowReaderMetadata::load(input, ArrowReaderOptions::new()).map_err(damaged)
}

/// About how much memory the table takes. Runs of one value pack to nothing, so the values are counted too.
fn table_size(metadata: &ArrowReaderMetadata) -> u64 {
    let size = |chunk: &ColumnChunkMetaData| {
        let width = if chunk.column_type() == Type::BOOLEAN { 1 } else { chunk.column_descr().type_length().max(8) };
        let text = chunk.unencoded_byte_array_data_bytes().unwrap_or(0);
        (chunk.num_values() as u64)
            .saturating_mul(width as u64)
            .saturating_add(text as u64)
            .max(chunk.uncompressed_size() as u64)
    };
    metadata.metadata().row_groups().iter().flat_map(RowGroupMetaData::columns).map(size).fold(0, u64::saturating_add)
}

/// Reads a file whose table takes no more than `limit` bytes.
pub fn read(input: &Input, limit: u64, progress: &Progress) -> Result<Table> {
    let metadata = load(input)?;
    limits::check_columns(metadata.schema().fields().len())?;
    limits::check_table_size(table_size(&metadata), limit)?;
    let groups = metadata.metadata().row_groups();
    let rows = groups.iter().fold(0usize, |rows, group| rows.saturating_add(group.num_rows() as usize));
    limits::check_table_size((rows as u64).saturating_mul(8), limit)?;
    let (schema, metadata) = (metadata.schema().clone(), keep_dictionaries(metadata));
    let reader = Reader { input, rows, progress, other_half: other_half(&metadata)?, metadata };
    let width = reader.metadata.schema().fields().len();
    let read_column = |at| reader.column(at).inspect(|_| progress.reach(progress.done() + input.size() / width as u64));
    let columns = (0..width).into_par_iter().with_max_len(1).map(read_column).collect::<Result<_>>()?;
    let mut table = Table { columns, rows, ..Table::default() };
    table.name_columns();
    foreign::add_range_index(&mut table, &schema);
    Ok(table)
}

struct Reader<'a> {
    input: &'a Input,
    rows: usize,
    progress: &'a Progress,
    metadata: ArrowReaderMetadata,
    other_half: ArrowReaderMetadata,
}

impl Reader<'_> {
    fn parts(&self, metadata: &ArrowReaderMetadata, at: usize) -> Result<Vec<ArrayRef>> {
        let mask = ProjectionMask::roots(metadata.parquet_schema(), [at]);
        let groups: Vec<usize> = (0..metadata.metadata().num_row_groups()).collect();
        // Each row group has its own dictionary, and a batch that spans two would be spelled out and coded again.
        let is_coded = *metadata.schema().field(at).data_type() == types::coded_text();
        let (mut parts, mut rows) = (Vec::new(), 0);
        for together in groups.chunks(if is_coded { 1 } else { usize::MAX }) {
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.input.clone(), metadata.clone());
            let builder = builder.with_row_groups(together.to_vec()).with_projection(mask.clone());
            let most_rows = if is_coded { metadata.metadata().row_group(together[0]).num_rows() } else { i64::MAX };
            for batch in builder.with_batch_size((most_rows as usize).clamp(1, BATCH_ROWS)).build().map_err(damaged)? {
                self.progress.check()?;
                let part = batch.map_err(damaged)?.column(0).clone();
                rows += part.len();
                parts.push(part);
                if rows > self.rows {
                    return Err(damaged("its columns differ in length"));
                }
            }
        }
        if rows == self.rows { Ok(parts) } else { Err(damaged("its columns differ in length")) }
    }

    fn column(&self, at: usize) -> Result<Column> {
        let (field, other) = (self.metadata.schema().field(at), self.other_half.schema().field(at));
        let read = || self.parts(&self.metadata, at);
        if field == other {
            let stored = &self.metadata.parquet_schema().root_schema().get_fields()[at];
            if stored.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid) {
                let named = [("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned())];
                return foreign::column(&field.clone().with_metadata(HashMap::from(named)), &read()?);
            }
            return foreign::column(field, &read()?);
        }
        let other_parts = self.parts(&self.other_half, at)?;
        let fits_nanos = |part: &ArrayRef| {
            part.as_primitive::<TimestampMicrosecondType>()
                .iter()
                .flatten()
                .all(|micros| micros.unsigned_abs() < i64::MAX as u64 / 1000)
        };
        match field.data_type() {
            DataType::Interval(_) => {
                let whole: Vec<_> = read()?.iter().zip(&other_parts).map(whole_intervals).collect();
                foreign::column(&Field::new(field.name(), DataType::Interval(IntervalUnit::MonthDayNano), true), &whole)
            }
            DataType::Timestamp(..) if other_parts.iter().all(fits_nanos) => foreign::column(field, &read()?),
            _ => foreign::column(other, &other_parts),
        }
    }
}

/// The library reads two types only in part: Spark's timestamps as nanoseconds, which wrap around outside the years
/// 1677 to 2262, and intervals without their months. This asks for microseconds and for the months.
fn other_half(metadata: &ArrowReaderMetadata) -> Result<ArrowReaderMetadata> {
    let mut leaves = metadata.parquet_schema().columns().iter();
    let mut loses_months = None;
    let mut change = |data_type: DataType| {
        let Some(leaf) = (!data_type.is_nested()).then(|| leaves.next()).flatten() else { return data_type };
        match data_type {
            DataType::Timestamp(TimeUnit::Nanosecond, zone) if leaf.physical_type() == Type::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, zone)
            }
            DataType::Interval(IntervalUnit::DayTime) if leaf.converted_type() == ConvertedType::INTERVAL => {
                loses_months = loses_months.or((leaf.path().parts().len() > 1).then(|| &leaf.path().parts()[0]));
                DataType::Interval(IntervalUnit::YearMonth)
            }
            other => other,
        }
    };
    let retype =
        |field: &FieldRef| field.as_ref().clone().with_data_type(types::retype(field.data_type(), &mut change));
    let wanted = Schema::new(metadata.schema().fields().iter().map(retype).collect::<Vec<_>>());
    if let Some(name) = loses_months {
        let message =
            format!("column {} has intervals inside lists or records; save them as text or numbers", quoted(name));
        return Err(ErrorKind::Unreadable.because(message));
    }
    if wanted.fields() == metadata.schema().fields() {
        return Ok(metadata.clone());
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(wanted));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).map_err(damaged)
}

fn whole_intervals((rest, months): (&ArrayRef, &ArrayRef)) -> ArrayRef {
    let halves = rest.as_primitive::<IntervalDayTimeType>().iter().zip(months.as_primitive::<IntervalYearMonthType>());
    let whole = halves.map(|(rest, months)| {
        Some(IntervalMonthDayNanoType::make_value(months?, rest?.days, i64::from(rest?.milliseconds) * 1_000_000))
    });
    Arc::new(whole.collect::<IntervalMonthDayNanoArray>())
}

/// Asks for text that the file stores with a dictionary to stay coded.
fn keep_dictionaries(metadata: ArrowReaderMetadata) -> ArrowReaderMetadata {
    let (schema, file) = (metadata.parquet_schema(), metadata.metadata());
    let mut coded = vec![false; metadata.schema().fields().len()];
    for leaf in 0..schema.num_columns() {
        // Codes take a few bytes a row, so a larger column has fallen back on plain values.
        let is_coded = |group: &RowGroupMetaData| {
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

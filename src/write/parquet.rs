//! Parquet, with row groups and their columns encoded side by side.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use foldhash::HashSet;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use rayon::prelude::*;
use serde_json::json;

use super::{Output, ranges, rows_in, spelling, stop, warning};
use crate::progress::Progress;
use crate::table::{Column, Table, types};

/// The most rows in a row group, as in pyarrow.
const GROUP_ROWS: usize = 1 << 20;
/// The most of one column in a row group, so that threads can share a column of long texts.
const CHUNK_BYTES: usize = 8 << 20;
/// The most of a table that is encoded at a time, and held until it is written.
const ROUND_BYTES: usize = 256 << 20;
/// Rows encoded between two looks at whether the work is cancelled.
const STEP_ROWS: usize = 1 << 16;
/// How many values are looked at to judge whether a column repeats enough for a dictionary.
const SAMPLED: usize = 2048;
const BUFFER_BYTES: usize = 1 << 20;

pub fn write(table: &Table, output: Output) -> io::Result<Vec<String>> {
    let mut table = table.clone();
    let warnings: Vec<_> = table.columns.par_iter_mut().map(adapt).collect::<io::Result<_>>()?;
    write_groups(&table, output).map_err(|error| match error {
        ParquetError::External(cause) => cause.downcast::<io::Error>().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    })?;
    Ok(warnings.into_iter().flatten().collect())
}

/// Gives a column a type that Parquet has, with a warning if readers will see a difference.
fn adapt(column: &mut Column) -> io::Result<Option<String>> {
    let (mut is_foreign, mut has_durations) = (false, false);
    let storable = types::retype(column.array.data_type(), &mut |inner| {
        has_durations |= matches!(inner, DataType::Duration(_));
        is_foreign |= match &inner {
            DataType::Union(..) | DataType::Interval(_) => true,
            DataType::Struct(fields) => fields.is_empty(),
            DataType::Decimal128(_, scale) | DataType::Decimal256(_, scale) => *scale < 0,
            _ => false,
        };
        // Whole seconds would be stored as bare integers.
        match inner {
            DataType::Timestamp(TimeUnit::Second, zone) => DataType::Timestamp(TimeUnit::Millisecond, zone),
            DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
            inner => inner,
        }
    });
    if is_foreign {
        return Ok(Some(spelling::make_text(column)));
    }
    column.array = types::cast(&column.array, &storable).map_err(stop)?;
    let text = "Parquet has no durations. pandas, polars and pyarrow restore them; other readers see whole numbers.";
    Ok(has_durations.then(|| warning(column, text)))
}

fn write_groups(table: &Table, output: Output) -> Result<(), ParquetError> {
    let progress = output.progress.clone();
    let schema = Arc::new(schema(table));
    let stored = ArrowSchemaConverter::new().convert(&schema)?;
    let buffered = BufWriter::with_capacity(BUFFER_BYTES, output);
    let writer = ArrowWriter::try_new(buffered, schema.clone(), Some(properties(table)))?;
    let (mut file, factory) = writer.into_serialized_writer()?;
    let encode_group = |(index, rows): &(usize, Range<usize>)| {
        // A nested column has a writer for each of its leaves.
        let mut writers: Vec<Vec<ArrowColumnWriter>> = table.columns.iter().map(|_| Vec::new()).collect();
        for (leaf, writer) in factory.create_column_writers(*index)?.into_iter().enumerate() {
            writers[stored.get_column_root_idx(leaf)].push(writer);
        }
        let encode = |(at, writers)| encode(schema.field(at), &table.columns[at].array, rows, writers, &progress);
        writers.into_par_iter().enumerate().with_max_len(1).map(encode).collect::<Result<Vec<_>, _>>()
    };
    let round_rows = rows_in(table, ROUND_BYTES);
    let chunk_rows = |at| table.select(&[at]).map_or(GROUP_ROWS, |column| rows_in(&column, CHUNK_BYTES));
    let group_rows = (0..table.columns.len()).map(chunk_rows).fold(round_rows.min(GROUP_ROWS), usize::min);
    let groups: Vec<_> = ranges(table.rows, group_rows).enumerate().collect();
    for round in groups.chunks(round_rows / group_rows) {
        let encoded: Vec<_> = round.par_iter().with_max_len(1).map(encode_group).collect::<Result<_, _>>()?;
        for (chunks, (_, rows)) in encoded.into_iter().zip(round) {
            let mut group = file.next_row_group()?;
            chunks.into_iter().flatten().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close()?;
            progress.reach(rows.end as u64);
        }
    }
    Ok(file.into_inner()?.flush()?)
}

fn encode(
    field: &Field,
    array: &ArrayRef,
    rows: &Range<usize>,
    mut writers: Vec<ArrowColumnWriter>,
    progress: &Progress,
) -> Result<Vec<ArrowColumnChunk>, ParquetError> {
    for step in ranges(rows.len(), STEP_ROWS) {
        progress.check().map_err(stop)?;
        let leaves = compute_leaves(field, &array.slice(rows.start + step.start, step.len()))?;
        writers.iter_mut().zip(&leaves).try_for_each(|(writer, leaf)| writer.write(leaf))?;
    }
    writers.into_iter().map(ArrowColumnWriter::close).collect()
}

/// Coded text is declared as plain text, or it would come back as categories.
fn schema(table: &Table) -> Schema {
    let field = |column: &Column| match column.array.data_type() {
        DataType::Dictionary(..) => Field::new(&column.name, DataType::LargeUtf8, true),
        other => Field::new(&column.name, other.clone(), true),
    };
    // Left to itself, pandas reads integers with gaps as floats, which rounds the large ones.
    let nullable = |column: &Column| {
        let (logical, dtype) = match column.array.data_type() {
            _ if column.array.null_count() == 0 => return None,
            DataType::Int64 => ("int64", "Int64"),
            DataType::UInt64 => ("uint64", "UInt64"),
            DataType::Boolean => ("bool", "boolean"),
            _ => return None,
        };
        let name = &column.name;
        Some(json!({"name": name, "field_name": name, "pandas_type": logical, "numpy_type": dtype, "metadata": null}))
    };
    let hints: Vec<_> = table.columns.iter().filter_map(nullable).collect();
    let for_pandas = (!hints.is_empty()).then(|| json!({"index_columns": [], "column_indexes": [], "columns": hints}));
    let metadata: HashMap<_, _> =
        for_pandas.into_iter().map(|hints| ("pandas".to_owned(), hints.to_string())).collect();
    Schema::new_with_metadata(table.columns.iter().map(field).collect::<Vec<_>>(), metadata)
}

fn properties(table: &Table) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk);
    let varied: Vec<_> = table.columns.par_iter().filter(|column| seldom_repeats(&column.array)).collect();
    for column in varied {
        properties = properties.set_column_dictionary_enabled(ColumnPath::new(vec![column.name.clone()]), false);
    }
    properties.build()
}

/// A dictionary of such a column would be built at great cost, only to be given up when it is full.
fn seldom_repeats(array: &ArrayRef) -> bool {
    let data = array.to_data();
    let rows = (0..array.len()).step_by(array.len().div_ceil(SAMPLED).max(1)).filter(|&row| array.is_valid(row));
    let sample: Vec<&[u8]> = match (array.as_string_opt::<i64>(), array.data_type().primitive_width()) {
        (Some(texts), _) => rows.map(|row| texts.value(row).as_bytes()).collect(),
        (_, Some(width)) => rows.map(|row| &data.buffers()[0][(data.offset() + row) * width..][..width]).collect(),
        _ => return false,
    };
    sample.iter().collect::<HashSet<_>>().len() * 10 > sample.len() * 9
}

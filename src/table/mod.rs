//! The one table type: named Arrow columns of equal length, and an account of how they were read.
//!
//! Every column is one contiguous array of a type that `types::gather` gives.

pub mod foreign;
pub mod json;
pub mod report;
pub mod text;
pub mod types;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema};
use rayon::prelude::*;

use crate::error::{ErrorKind, Result};
use crate::{limits, names};
use report::Report;

/// One column of a table.
#[derive(Clone, Debug)]
pub struct Column {
    /// Unique in its table.
    pub name: String,
    /// The values.
    pub array: ArrayRef,
    /// The currency, percent sign or unit that the file gave with the values.
    pub unit: Option<String>,
    /// What the reader guessed, changed or could not settle.
    pub warnings: Vec<String>,
}

impl Column {
    /// A column with nothing to remark on.
    pub fn new(name: String, array: ArrayRef) -> Self {
        Self { name, array, unit: None, warnings: Vec::new() }
    }
}

/// Typed columns that have been read.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// In file order.
    pub columns: Vec<Column>,
    /// The length of every column.
    pub rows: usize,
    /// How it was read.
    pub report: Report,
}

impl Table {
    /// Gathers batches of any Arrow types.
    pub fn from_batches(reader: impl RecordBatchReader) -> Result<Self> {
        let schema = reader.schema();
        limits::check_columns(schema.fields().len())?;
        let batches = reader.collect::<std::result::Result<Vec<_>, _>>()?;
        let gather = |(at, field): (usize, &Arc<Field>)| {
            let parts: Vec<_> = batches.iter().map(|batch| batch.column(at).clone()).collect();
            foreign::column(field, &parts)
        };
        let columns = schema.fields().par_iter().enumerate().map(gather).collect::<Result<_>>()?;
        let mut table = Self { columns, rows: batches.iter().map(RecordBatch::num_rows).sum(), ..Self::default() };
        table.name_columns();
        Ok(table)
    }

    /// Makes blank and repeated names unique, and says so.
    pub fn name_columns(&mut self) {
        // Arrow's C interface cannot pass on a name with a NUL in it.
        let mut all: Vec<String> = self.columns.iter().map(|column| column.name.replace('\0', "")).collect();
        let given = names::make_unique(&mut all);
        for (column, name) in self.columns.iter_mut().zip(all) {
            column.name = name;
        }
        if !given.is_empty() && self.report.info.header_row != Some(0) {
            let given = crate::wording::quoted_list(&given);
            self.report.warnings.push(format!("Columns with a blank or repeated name are called {given}."));
        }
    }

    /// The position of the column that `name` means.
    pub fn find_column(&self, name: &str) -> Result<usize> {
        let all: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        names::find(name, &all, "column", ErrorKind::UnknownColumn).map_err(|error| match &self.report.subject {
            Some(subject) => error.of(subject),
            None => error,
        })
    }

    /// The columns at these positions, sharing their memory.
    pub fn select(&self, positions: &[usize]) -> Result<Self> {
        let missing = |at| ErrorKind::UnknownColumn.because(format!("no column at position {at}"));
        let columns = positions.iter().map(|&at| self.columns.get(at).cloned().ok_or_else(|| missing(at)));
        Ok(Self { columns: columns.collect::<Result<_>>()?, rows: self.rows, report: self.report.clone() })
    }

    /// The memory that the columns use.
    pub fn byte_size(&self) -> usize {
        let size = |array: &ArrayRef| array.to_data().get_slice_memory_size().unwrap_or(array.get_buffer_memory_size());
        self.columns.iter().map(|column| size(&column.array)).sum()
    }

    /// The table for other libraries. Unless `coded`, dictionary-coded text is spelled out.
    pub fn to_batch(&self, coded: bool) -> Result<RecordBatch> {
        let export = |column: &Column| match column.array.data_type() {
            DataType::Dictionary(..) if !coded => text::spell_out(&column.array),
            _ => column.array.clone(),
        };
        let arrays: Vec<ArrayRef> = self.columns.par_iter().map(export).collect();
        let field = |(column, array): (&Column, &ArrayRef)| Field::new(&column.name, array.data_type().clone(), true);
        let schema = Schema::new(self.columns.iter().zip(&arrays).map(field).collect::<Vec<_>>());
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        Ok(RecordBatch::try_new_with_options(Arc::new(schema), arrays, &options)?)
    }
}

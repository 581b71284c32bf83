//! Tables as files. A value is written unchanged, or its column is named in the warnings that come back.
//!
//! Failures are `io::Error`s, so that a full disk keeps its cause. Our own `Error` travels inside one.

mod csv;
mod parquet;
mod report;
mod spelling;
mod xlsx;

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use crate::error::Error;
use crate::progress::Progress;
use crate::table::{Column, Table};
use crate::wording::{number, quoted};

/// About this much of a table is turned into text at a time: enough to be worth a thread, and small enough for a cache.
const BLOCK_BYTES: usize = 512 << 10;
/// How many blocks each thread formats while the ones before them are written.
const BLOCKS_PER_THREAD: usize = 4;

/// What kind of file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Comma-separated UTF-8.
    Csv,
    /// An Excel workbook.
    Xlsx,
    /// Parquet, compressed with Snappy.
    Parquet,
    /// The elements that hold the rows of an HTML report.
    ReportRows,
}

/// Writes the first `rows` rows of a table, counting them in `progress`, and returns the warnings.
pub fn table(table: &Table, rows: usize, format: Format, file: File, progress: &Progress) -> io::Result<Vec<String>> {
    let mut table = table.clone();
    table.rows = table.rows.min(rows);
    for column in &mut table.columns {
        column.array = column.array.slice(0, table.rows);
    }
    progress.begin(table.rows as u64);
    let output = Output { file, progress: progress.clone() };
    let written = match format {
        Format::Csv => csv::write(&table, output),
        Format::Xlsx => xlsx::write(&table, output),
        Format::Parquet => parquet::write(&table, output),
        Format::ReportRows => report::write(&table, output),
    };
    // A library may have wrapped the cancellation in an error of its own.
    progress.check().map_err(stop)?;
    written
}

fn stop(error: Error) -> io::Error {
    io::Error::other(error)
}

/// A file that takes no more once the work is cancelled, which stops a library in the middle of a long call.
struct Output {
    file: File,
    progress: Progress,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.progress.check().map_err(stop)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Output {
    /// Formats blocks of rows side by side, and writes them in order.
    fn write_blocks(&mut self, table: &Table, format: impl Fn(Range<usize>, &mut Vec<u8>) + Sync) -> io::Result<()> {
        let blocks: Vec<_> = ranges(table.rows, rows_in(table, BLOCK_BYTES)).collect();
        let (mut ready, mut next) = (Vec::<Vec<u8>>::new(), Vec::<Vec<u8>>::new());
        for round in blocks.chunks(rayon::current_num_threads() * BLOCKS_PER_THREAD).chain([&[][..]]) {
            next.resize_with(round.len(), Vec::new);
            let fill = |(text, rows): (&mut Vec<u8>, &Range<usize>)| {
                text.clear();
                format(rows.clone(), text);
            };
            let write = || ready.iter().try_for_each(|text| self.write_all(text));
            rayon::join(write, || next.par_iter_mut().zip(round).for_each(fill)).0?;
            self.progress.reach(round.first().map_or(table.rows, |rows| rows.start) as u64);
            std::mem::swap(&mut ready, &mut next);
        }
        Ok(())
    }
}

/// How many rows take about so much memory; at least one.
fn rows_in(table: &Table, bytes: usize) -> usize {
    (bytes / (table.byte_size() / table.rows.max(1)).max(1)).max(1)
}

fn ranges(rows: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(step).map(move |start| start..rows.min(start + step))
}

fn warning(column: &Column, text: &str) -> String {
    format!("Column {}: {text}", quoted(&column.name))
}

/// The cells of one column that one warning is about.
#[derive(Clone, Copy, Default)]
struct Tally {
    cells: usize,
    first_row: usize,
}

impl Tally {
    fn add(&mut self, row: usize) {
        if self.cells == 0 {
            self.first_row = row;
        }
        self.cells += 1;
    }

    /// `Column "a": text (3 cells, the first in row 2).`, if there are any. Rows count from 1, below the header.
    fn warning(self, column: &Column, text: &str) -> Option<String> {
        let row = number(self.first_row + 1);
        match self.cells {
            0 => None,
            1 => Some(warning(column, &format!("{text} (1 cell, in data row {row})."))),
            cells => Some(warning(column, &format!("{text} ({} cells, from data row {row}).", number(cells)))),
        }
    }
}

impl FromIterator<usize> for Tally {
    fn from_iter<T: IntoIterator<Item = usize>>(rows: T) -> Self {
        let mut tally = Self::default();
        rows.into_iter().for_each(|row| tally.add(row));
        tally
    }
}

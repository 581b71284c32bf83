//! A sheet as loose cells. Only rows and columns that have a value exist, so a far-away cell costs one of each.

use rayon::prelude::*;

use super::cells::Cells;
use super::draft::{Draft, Source};
use super::layout::RowNumbers;
use super::layout::header::{self, HeadRow};
use super::options::Options;
use crate::error::Result;
use crate::limits;
use crate::table::Table;
use crate::table::report::Report;

/// Cells by column, with rows counted from 0.
#[derive(Default)]
pub struct Grid {
    columns: Vec<Option<Box<Cells>>>,
}

impl Grid {
    /// The cells of a column, to add to.
    pub fn column(&mut self, column: usize) -> Result<&mut Cells> {
        if column >= self.columns.len() {
            limits::check_columns(column + 1)?;
            self.columns.resize_with(column + 1, || None);
        }
        Ok(self.columns[column].get_or_insert_default())
    }

    /// Finds the table among the cells.
    pub fn into_table(self, source: Source, report: Report, options: &Options) -> Result<Table> {
        let columns: Vec<Cells> = self.columns.into_iter().flatten().map(|cells| *cells).collect();
        let used = used_rows(&columns);
        limits::check_shape(used.len(), columns.len(), columns.iter().map(Cells::count).sum())?;
        let above_header = used.partition_point(|&row| row + 1 < options.header_row.unwrap_or(0));
        let examined = (1..usize::MAX)
            .find(|&rows| header::has_seen_enough(rows, rows * columns.len().div_ceil(4).max(1)))
            .unwrap_or(0);
        let top = &used[..used.len().min(above_header + examined)];
        let header = header::find(&head_rows(&columns, top), options.header_row.filter(|_| !used.is_empty()))?;

        let body = &used[header.rows..];
        let mut numbers = RowNumbers::default();
        body.iter().enumerate().for_each(|(index, row)| numbers.set(index, row + 1));
        let first = body.first().copied().unwrap_or(0);
        let place = |row: usize| {
            // Without gaps above it, a row's place is known at once.
            let direct = row.checked_sub(first)?;
            if body.get(direct) == Some(&row) { Some(direct) } else { body.binary_search(&row).ok() }
        };
        let columns = columns.into_par_iter().map(|cells| cells.finish(body.len(), place)).collect();
        let mut draft = Draft::new(columns, body.len(), source, report);
        draft.lay_out(&header, numbers, None);
        draft.finish(options)
    }
}

/// The rows that have a value, in order.
fn used_rows(columns: &[Cells]) -> Vec<usize> {
    let mut used: Vec<usize> = Vec::new();
    let mut seen = hashbrown::HashSet::new();
    for cells in columns {
        // Most columns repeat the rows of the first.
        if !cells.rows().eq(used.iter().copied()) {
            used.extend(cells.rows().filter(|&row| seen.insert(row)));
        }
    }
    used.sort_unstable();
    used
}

fn head_rows(columns: &[Cells], top: &[usize]) -> Vec<HeadRow> {
    let mut texts = vec![vec![String::new(); columns.len()]; top.len()];
    for (column, cells) in columns.iter().enumerate() {
        for (row, text) in cells.texts_until(top.last().copied().unwrap_or(0)) {
            texts[top.partition_point(|&other| other < row)][column] = text;
        }
    }
    top.iter().zip(texts).map(|(row, texts)| HeadRow::new(row + 1, texts.into_iter())).collect()
}

//! Where the table is among the rows of a text file or sheet: `header` finds its top, and `extras` the rows further
//! down that are not data. Both serve every format that has a layout.

mod columns;
pub mod extras;
pub mod header;
mod locate;
mod notes;
mod row;
mod totals;

use crate::table::report::RowList;

/// Whether a cell is part of a line drawn with characters.
fn is_drawn(text: &str) -> bool {
    text.contains(['-', '=']) && text.bytes().all(|byte| b"-=+: ".contains(&byte))
}

/// The number that a spreadsheet would show for each row of a table. Only the jumps are stored.
#[derive(Clone, Debug, Default)]
pub struct RowNumbers(Vec<(usize, usize)>);

impl RowNumbers {
    /// Numbers the row at `index` and, unless told otherwise, those after it. Calls come in order of `index`.
    pub fn set(&mut self, index: usize, number: usize) {
        if self.0.last().is_some_and(|&(last, _)| last == index) {
            self.0.pop();
        }
        if self.0.last().is_none_or(|&(last, its_number)| its_number + (index - last) != number) {
            self.0.push((index, number));
        }
    }

    /// The number of the row at `index`.
    pub fn get(&self, index: usize) -> usize {
        let jumps = &self.0[..self.0.partition_point(|&(from, _)| from <= index)];
        jumps.last().map_or(index + 1, |&(from, number)| number + (index - from))
    }

    /// Whether empty rows come just before the row at `index`.
    pub fn follows_gap(&self, index: usize) -> bool {
        index > 0 && self.get(index) > self.get(index - 1) + 1
    }

    /// The numbers from `first` on that none of a table's `rows` has, up to its last row or to `last`.
    pub fn gaps(&self, first: usize, rows: usize, last: Option<usize>) -> RowList {
        let after = |index: usize| index.checked_sub(1).map_or(first, |before| self.get(before) + 1);
        let mut gaps = RowList::default();
        for &(index, number) in self.0.iter().filter(|(index, _)| *index < rows) {
            gaps.extend(after(index)..number);
        }
        gaps.extend(after(rows)..last.map_or(0, |last| last + 1));
        gaps
    }
}
